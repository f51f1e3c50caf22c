#include "store/sqlite.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "store/database.h"
#include "store/entries.h"
#include "store/file_lock.h"
#include "store/folder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define DATABASE_FILE "state.db"
#define LOCKS_FOLDER "locks"
#define PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct sqlite_store {
    struct store base;
    struct folder folder;
    pthread_mutex_t mutex;
    sqlite3 *database; /* NULL until the file exists */
};

struct sqlite_lock {
    struct store_lock base;
    char *stack;
    struct file_lock *file;
};

static const char *column_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

/* SQLite checks its structure but not its content. A stack's checksum is the sum of these, so it
 * shows a changed byte and a lost row alike, and a commit need not read the whole stack. */
static sqlite3_int64 entry_checksum(const char *key, const char *value)
{
    uLong checksum = crc32_z(0, (const Bytef *)key, strlen(key) + 1);
    return (sqlite3_int64)crc32_z(checksum, (const Bytef *)value, strlen(value)) + 1;
}

static bool open_if_present(struct sqlite_store *store, struct error *err)
{
    if (store->database || !folder_enter(&store->folder))
        return true;
    AUTO_FREE char *path = text_format("%s/" DATABASE_FILE, store->folder.path);
    return database_open(path, &store->database, err);
}

static bool open_or_create(struct sqlite_store *store, struct error *err)
{
    if (!open_if_present(store, err))
        return false;

    AUTO_FREE char *locks = text_format("%s/" LOCKS_FOLDER, store->folder.path);
    if (!folder_enter_or_make(&store->folder, err) || !directory_create(locks, err)) {
        err->kind = ERROR_STATE;
        return false;
    }
    if (store->database) {
        database_add_index(store->database);
        return true;
    }

    AUTO_FREE char *path = text_format("%s/" DATABASE_FILE, store->folder.path);
    if (!database_create(path, err) || !open_if_present(store, err))
        return false;
    return store->database || error_set(err, ERROR_STATE, "%s was removed while in use", path);
}

static bool read_names(sqlite3 *database, json_t *names, struct error *err)
{
    /* From both tables, so that damage to one of them cannot hide a stack. */
    static const char sql[] = "SELECT name FROM stacks UNION SELECT stack FROM entries ORDER BY 1";
    AUTO_STATEMENT *statement = NULL;
    if (!database_prepare(database, sql, NULL, &statement, err))
        return false;

    for (bool has_row; database_step(statement, &has_row, err);) {
        if (!has_row)
            return true;
        if (json_array_append_new(names, json_string(column_text(statement, 0))) < 0)
            return database_damaged(database, "a stack's name is not text", err);
    }
    return false;
}

static bool list_stacks(struct store *base, json_t **ret, struct error *err)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    WITH_LOCK(&store->mutex);
    if (!open_if_present(store, err))
        return false;

    json_auto_t *names = json_array();
    sqlite3 *database = store->database;
    if (database && !(database_begin(database, TRANSACTION_READ, err) &&
                      database_end(database, read_names(database, names, err), err)))
        return false;
    *ret = TAKE(names);
    return true;
}

static bool read_checksum(sqlite3 *database, const char *stack, sqlite3_int64 *ret,
                          struct error *err)
{
    return database_number(database, "SELECT checksum FROM stacks WHERE name = ?",
                           PARAMETERS(stack), ret, err);
}

static bool read_entries(sqlite3 *database, const char *stack, json_t *entries, struct error *err)
{
    sqlite3_int64 expected = 0;
    AUTO_STATEMENT *statement = NULL;
    if (!read_checksum(database, stack, &expected, err) ||
        !database_prepare(database, "SELECT key, value FROM entries WHERE stack = ? ORDER BY key",
                          PARAMETERS(stack), &statement, err))
        return false;

    sqlite3_int64 found = 0;
    for (bool has_row; database_step(statement, &has_row, err);) {
        if (!has_row)
            return found == expected ||
                   database_damaged(database, "the records do not match their checksum", err);

        const char *key = column_text(statement, 0);
        const char *text = column_text(statement, 1);
        json_t *value = json_loads(text, JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
        if (json_object_set_new(entries, key, value) < 0)
            return database_damaged(database, "a record is not JSON", err);
        found += entry_checksum(key, text);
    }
    return false;
}

static bool load_stack(struct store *base, const char *stack, json_t **ret, struct error *err)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    WITH_LOCK(&store->mutex);
    if (!open_if_present(store, err))
        return false;

    json_auto_t *entries = json_object();
    sqlite3 *database = store->database;
    if (database && !(database_begin(database, TRANSACTION_READ, err) &&
                      database_end(database, read_entries(database, stack, entries, err), err)))
        return false;
    *ret = TAKE(entries);
    return true;
}

static bool select_readers(sqlite3 *database, const char *stack, json_t *candidates,
                           struct error *err)
{
    static const char sql[] = "SELECT stack, value FROM entries WHERE " DATABASE_IS_READER
                              " AND instr(value, ?) ORDER BY stack";
    json_auto_t *name = json_string(stack);
    AUTO_FREE char *quoted = json_canonical(name);
    AUTO_STATEMENT *statement = NULL;
    if (!database_prepare(database, sql, PARAMETERS(quoted), &statement, err))
        return false;

    for (bool has_row; database_step(statement, &has_row, err);) {
        if (!has_row)
            return true;
        json_auto_t *header = json_loads(column_text(statement, 1), JSON_ALLOW_NUL, NULL);
        json_auto_t *entries = json_pack("{s:O*}", ENTRIES_HEADER, header);
        json_auto_t *reads = entries_reads(entries);
        /* A damaged header that names the stack may well read it. */
        if (!header || json_strings_have(reads, stack))
            json_array_append_new(candidates, json_string(column_text(statement, 0)));
    }
    return false;
}

static bool find_readers(struct store *base, const char *stack, json_t **candidates,
                         json_t **unreadable, struct error *err)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    WITH_LOCK(&store->mutex);
    json_auto_t *found = json_array();
    if (!open_if_present(store, err) ||
        (store->database && !select_readers(store->database, stack, found, err)))
        return false;
    *candidates = TAKE(found);
    *unreadable = json_array();
    return true;
}

/* Hashed, since a stack's name holds slashes and may be longer than a file's. */
static char *lock_path(const struct sqlite_store *store, const char *stack)
{
    AUTO_FREE char *hash = digest_sha256_hex(stack, strlen(stack));
    return text_format("%s/" LOCKS_FOLDER "/%.32s", store->folder.path, hash);
}

static bool take_file_lock(const struct sqlite_store *store, const char *stack, const char *who,
                           struct file_lock **ret, struct error *err)
{
    AUTO_FREE char *path = lock_path(store, stack);
    if (file_lock_take(path, who, ret, err))
        return true;
    if (err->kind != ERROR_LOCKED)
        return false;
    error_format(err, ERROR_LOCKED, "%s is locked by %s", stack, err->message);
    return error_hint(err, "that process is still running; the lock frees itself when it ends");
}

/* Locks are taken and broken inside a write transaction, which makes contenders take turns and
 * keeps a commit from landing after its lock has passed on. */
static bool lock_stack(struct store *base, const char *stack, const char *who,
                       struct store_lock **ret, struct error *err)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    WITH_LOCK(&store->mutex);
    CLEANUP(file_lock_release_at) struct file_lock *file = NULL;
    if (!open_or_create(store, err) || !database_begin(store->database, TRANSACTION_WRITE, err) ||
        !database_end(store->database, take_file_lock(store, stack, who, &file, err), err))
        return false;

    struct sqlite_lock *lock = NEW(struct sqlite_lock);
    *lock = (struct sqlite_lock){.base = {base}, .stack = text_copy(stack), .file = TAKE(file)};
    *ret = &lock->base;
    return true;
}

static bool break_lock(struct store *base, const char *stack, struct error *err)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    WITH_LOCK(&store->mutex);
    if (!open_if_present(store, err))
        return false;
    if (!store->database)
        return true;
    if (!database_begin(store->database, TRANSACTION_WRITE, err))
        return false;

    AUTO_FREE char *path = lock_path(store, stack);
    bool removed = unlink(path) == 0 || errno == ENOENT ||
                   error_set(err, ERROR_STATE, "cannot remove %s: %m", path);
    return database_end(store->database, removed, err);
}

static bool check_lock(struct store_lock *base, struct error *err)
{
    const struct sqlite_lock *lock = (struct sqlite_lock *)base;
    return file_lock_is_held(lock->file) ||
           error_set(err, ERROR_LOCKED, "the lock on %s was removed while this run held it",
                     lock->stack);
}

static void unlock_stack(struct store_lock *base)
{
    struct sqlite_lock *lock = (struct sqlite_lock *)base;
    file_lock_release(lock->file);
    free(lock->stack);
    free(lock);
}

static bool discount_entry(sqlite3 *database, const char *stack, const char *key,
                           sqlite3_int64 *checksum, struct error *err)
{
    AUTO_STATEMENT *statement = NULL;
    bool has_row;
    if (!database_prepare(database, "SELECT value FROM entries WHERE stack = ? AND key = ?",
                          PARAMETERS(stack, key), &statement, err) ||
        !database_step(statement, &has_row, err))
        return false;
    if (has_row)
        *checksum -= entry_checksum(key, column_text(statement, 0));
    return true;
}

/* Keys are random, so each has another page of the index. An update in place leaves that alone. */
static bool write_entry(sqlite3 *database, const char *stack, const char *key, const json_t *value,
                        sqlite3_int64 *checksum, struct error *err)
{
    if (json_is_null(value))
        return database_run(database, "DELETE FROM entries WHERE stack = ? AND key = ?",
                            PARAMETERS(stack, key), err);

    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    if (!text)
        return error_set(err, ERROR_STATE, "the record %s cannot be written as JSON", key);
    *checksum += entry_checksum(key, text);
    return database_run(database,
                        "INSERT INTO entries VALUES (?, ?, ?)"
                        " ON CONFLICT (stack, key) DO UPDATE SET value = excluded.value",
                        PARAMETERS(stack, key, text), err);
}

static bool write_changes(sqlite3 *database, const char *stack, const json_t *changes,
                          struct error *err)
{
    sqlite3_int64 checksum = 0;
    if (!read_checksum(database, stack, &checksum, err))
        return false;

    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)changes, key, value) {
        if (!discount_entry(database, stack, key, &checksum, err) ||
            !write_entry(database, stack, key, value, &checksum, err))
            return false;
    }

    if (checksum == 0)
        return database_run(database, "DELETE FROM stacks WHERE name = ?", PARAMETERS(stack), err);
    AUTO_FREE char *number = text_format("%lld", checksum);
    return database_run(database, "REPLACE INTO stacks VALUES (?, ?)", PARAMETERS(stack, number),
                        err);
}

static bool commit_changes(struct store_lock *base, const json_t *changes, struct error *err)
{
    const struct sqlite_lock *lock = (struct sqlite_lock *)base;
    struct sqlite_store *store = (struct sqlite_store *)base->store;
    WITH_LOCK(&store->mutex);
    if (!database_begin(store->database, TRANSACTION_WRITE, err))
        return false;
    bool ok = check_lock(base, err) && write_changes(store->database, lock->stack, changes, err);
    return database_end(store->database, ok, err);
}

static bool is_unused(struct sqlite_store *store)
{
    json_auto_t *names = NULL;
    struct error err;
    return folder_claim(&store->folder) && list_stacks(&store->base, &names, &err) &&
           json_array_size(names) == 0;
}

/* A first run that fails or is declined has taken a lock, but should leave nothing behind. */
static void close_store(struct store *base)
{
    struct sqlite_store *store = (struct sqlite_store *)base;
    bool is_to_go = is_unused(store);
    database_close(store->database);
    if (is_to_go)
        folder_remove(&store->folder, (const char *const[]){DATABASE_FILE "-journal", DATABASE_FILE,
                                                            LOCKS_FOLDER, NULL});
    pthread_mutex_destroy(&store->mutex);
    folder_release(&store->folder);
    free(store);
}

static const struct store_ops operations = {
    .list = list_stacks,
    .load = load_stack,
    .readers = find_readers,
    .lock = lock_stack,
    .commit = commit_changes,
    .check = check_lock,
    .unlock = unlock_stack,
    .break_lock = break_lock,
    .close = close_store,
};

struct store *sqlite_store_new(const char *directory)
{
    struct sqlite_store *store = NEW(struct sqlite_store);
    store->base.ops = &operations;
    store->folder = folder_at(directory);
    pthread_mutex_init(&store->mutex, NULL);
    return &store->base;
}
