/* The SQLite file of the local store: its format, and statements that report as we do. Every
 * failure is ERROR_STATE. A database is for one thread at a time. */
#pragma once
#include "base/error.h"

#include <sqlite3.h>

#define AUTO_STATEMENT CLEANUP(sqlite3_reset_at) sqlite3_stmt
DEFINE_CLEANUP(sqlite3_stmt, sqlite3_reset)

/* The condition on `entries` of the index `readers`. A query must repeat it to use the index. */
#define DATABASE_IS_READER "key = 'stack' AND instr(value, '\"reads\"')"

/* Makes an empty database unless the file exists. */
bool database_create(const char *path, struct error *err) MUST_CHECK;
/* Gives NULL if there is no such file. The caller closes the result. */
bool database_open(const char *path, sqlite3 **ret, struct error *err) MUST_CHECK;

/* Gives an older database the index `readers`. Without it, queries are only slower. */
void database_add_index(sqlite3 *database);

/* Accepts NULL. */
void database_close(sqlite3 *database);

/* The statement is the database's, and is lent until it is reset. `parameters` ends with NULL, and
 * its texts must last as long. */
bool database_prepare(sqlite3 *database, const char *sql, const char *const *parameters,
                      sqlite3_stmt **ret, struct error *err) MUST_CHECK;
bool database_step(sqlite3_stmt *statement, bool *has_row, struct error *err) MUST_CHECK;
bool database_run(sqlite3 *database, const char *sql, const char *const *parameters,
                  struct error *err) MUST_CHECK;
/* The first column of the first row; 0 if there is no row. */
bool database_number(sqlite3 *database, const char *sql, const char *const *parameters,
                     sqlite3_int64 *ret, struct error *err) MUST_CHECK;

enum transaction_mode { TRANSACTION_READ, TRANSACTION_WRITE };

bool database_begin(sqlite3 *database, enum transaction_mode mode, struct error *err) MUST_CHECK;
/* Commits if `ok`, else rolls back. Returns whether the transaction took effect. */
bool database_end(sqlite3 *database, bool ok, struct error *err) MUST_CHECK;

/* Always false. */
bool database_damaged(sqlite3 *database, const char *cause, struct error *err);
