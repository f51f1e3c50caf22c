#include "store/database.h"

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    APPLICATION_ID = 0x53544b43, /* "STKC" */
    FORMAT_VERSION = 1,
    /* Transactions are short, so this is reached only if another process is stopped within one. */
    BUSY_TIMEOUT_MS = 60 * 1000,
};

DEFINE_CLEANUP(sqlite3, database_close)

static const char tables[] =
    "CREATE TABLE stacks (name TEXT PRIMARY KEY, checksum INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE entries (stack TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,"
    " PRIMARY KEY (stack, key));";

/* SQLite keeps it current, even under a stackctl that does not know of it. */
static const char readers_index[] =
    "CREATE INDEX IF NOT EXISTS readers ON entries (stack) WHERE " DATABASE_IS_READER;

/* Not WAL: a log that is cut short reads as an older state, with no error. */
static const char settings[] = "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL;"
                               "PRAGMA cell_size_check = ON;";

bool database_damaged(sqlite3 *database, const char *cause, struct error *err)
{
    error_format(err, ERROR_STATE, "the state in %s is damaged: %s",
                 sqlite3_db_filename(database, "main"), cause);
    return error_hint(err, "restore it from a backup, or move it aside and run apply with --adopt "
                           "to find the objects again");
}

static bool fail(sqlite3 *database, struct error *err)
{
    int code = sqlite3_errcode(database);
    const char *cause = sqlite3_errmsg(database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return database_damaged(database, cause, err);

    error_format(err, ERROR_STATE, "cannot use the state in %s: %s",
                 sqlite3_db_filename(database, "main"), cause);
    if (code == SQLITE_FULL || code == SQLITE_IOERR)
        return error_hint(err, "nothing that was stored is lost; make room on the disk and run "
                               "the command again");
    return false;
}

/* Compiling a statement takes longer than running it, so the database keeps them all. */
static sqlite3_stmt *compiled_before(sqlite3 *database, const char *sql)
{
    sqlite3_stmt *statement = sqlite3_next_stmt(database, NULL);
    while (statement && !text_equal(sqlite3_sql(statement), sql))
        statement = sqlite3_next_stmt(database, statement);
    return statement;
}

void database_close(sqlite3 *database)
{
    for (sqlite3_stmt *statement; database && (statement = sqlite3_next_stmt(database, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(database);
}

bool database_prepare(sqlite3 *database, const char *sql, const char *const *parameters,
                      sqlite3_stmt **ret, struct error *err)
{
    AUTO_STATEMENT *statement = compiled_before(database, sql);
    if (!statement && sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        return fail(database, err);
    for (int i = 0; parameters && parameters[i]; i++)
        if (sqlite3_bind_text(statement, i + 1, parameters[i], -1, SQLITE_STATIC) != SQLITE_OK)
            return fail(database, err);
    *ret = TAKE(statement);
    return true;
}

bool database_step(sqlite3_stmt *statement, bool *has_row, struct error *err)
{
    int code = sqlite3_step(statement);
    *has_row = code == SQLITE_ROW;
    return *has_row || code == SQLITE_DONE || fail(sqlite3_db_handle(statement), err);
}

bool database_number(sqlite3 *database, const char *sql, const char *const *parameters,
                     sqlite3_int64 *ret, struct error *err)
{
    AUTO_STATEMENT *statement = NULL;
    bool has_row = false;
    if (!database_prepare(database, sql, parameters, &statement, err) ||
        !database_step(statement, &has_row, err))
        return false;
    *ret = has_row ? sqlite3_column_int64(statement, 0) : 0;
    return true;
}

bool database_run(sqlite3 *database, const char *sql, const char *const *parameters,
                  struct error *err)
{
    sqlite3_int64 ignored = 0;
    return database_number(database, sql, parameters, &ignored, err);
}

bool database_begin(sqlite3 *database, enum transaction_mode mode, struct error *err)
{
    return database_run(database, mode == TRANSACTION_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", NULL,
                        err);
}

bool database_end(sqlite3 *database, bool ok, struct error *err)
{
    if (ok && database_run(database, "COMMIT", NULL, err))
        return true;
    /* Fails harmlessly when SQLite has already rolled back, as it does on a full disk. */
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

/* The file appears whole or not at all, so an empty one is always known for damage. */
bool database_create(const char *path, struct error *err)
{
    CLEANUP(database_close_at) sqlite3 *database = NULL;
    AUTO_FREE char *sql = text_format("PRAGMA application_id = %d; PRAGMA user_version = %d; %s %s",
                                      APPLICATION_ID, FORMAT_VERSION, tables, readers_index);
    if (sqlite3_open(":memory:", &database) != SQLITE_OK ||
        sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
        return error_set(err, ERROR_STATE, "cannot create %s: %s", path, sqlite3_errmsg(database));

    sqlite3_int64 size = 0;
    unsigned char *image = sqlite3_serialize(database, "main", &size, 0);
    if (!image)
        return error_set(err, ERROR_STATE, "cannot create %s: out of memory", path);
    bool created = file_create(path, image, (size_t)size, err);
    sqlite3_free(image);
    if (created || err->kind == ERROR_EXISTS)
        return true;
    err->kind = ERROR_STATE;
    return false;
}

void database_add_index(sqlite3 *database)
{
    sqlite3_exec(database, readers_index, NULL, NULL, NULL);
}

static bool check_format(sqlite3 *database, const char *path, struct error *err)
{
    sqlite3_int64 application = 0;
    sqlite3_int64 version = 0;
    if (!database_number(database, "PRAGMA application_id", NULL, &application, err) ||
        !database_number(database, "PRAGMA user_version", NULL, &version, err))
        return false;
    if (application != APPLICATION_ID || version < 1)
        return database_damaged(database, "it is empty, or is not stackctl's", err);
    if (version <= FORMAT_VERSION)
        return true;
    error_format(err, ERROR_STATE, "the state in %s has format %lld, and this stackctl reads %d",
                 path, version, FORMAT_VERSION);
    return error_hint(err, "use the newer stackctl that wrote it");
}

/* SQLite takes the missing end of a last page for zeros, which only a reader of that page sees. */
static bool check_length(sqlite3 *database, const char *path, struct error *err)
{
    sqlite3_int64 pages = 0;
    sqlite3_int64 page_size = 0;
    if (!database_number(database, "PRAGMA page_count", NULL, &pages, err) ||
        !database_number(database, "PRAGMA page_size", NULL, &page_size, err))
        return false;
    struct stat status;
    if (stat(path, &status) < 0)
        return error_set(err, ERROR_STATE, "cannot read %s: %m", path);
    return status.st_size >= pages * page_size ||
           database_damaged(database, "it is cut short", err);
}

bool database_open(const char *path, sqlite3 **ret, struct error *err)
{
    struct stat status;
    if (lstat(path, &status) < 0) {
        *ret = NULL;
        return errno == ENOENT || error_set(err, ERROR_STATE, "cannot read %s: %m", path);
    }

    /* SQLite may take a relative name that begins "file:" for a URI. */
    AUTO_FREE char *plain = text_format("%s%s", path[0] == '/' ? "" : "./", path);
    CLEANUP(database_close_at) sqlite3 *database = NULL;
    if (sqlite3_open_v2(plain, &database, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK) {
        errno = sqlite3_system_errno(database);
        return error_set(err, ERROR_STATE, "cannot open %s: %m", path);
    }
    sqlite3_busy_timeout(database, BUSY_TIMEOUT_MS);
    if (!check_format(database, path, err) || !check_length(database, path, err))
        return false;
    if (sqlite3_exec(database, settings, NULL, NULL, NULL) != SQLITE_OK)
        return fail(database, err);

    *ret = TAKE(database);
    return true;
}
