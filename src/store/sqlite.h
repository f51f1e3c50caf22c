/* The local store: a directory that holds one SQLite database and a lock file for each stack. */
#pragma once
#include "store/store.h"

/* Touches nothing until it is used. The first lock creates the directory, which goes again on
 * closing if nothing was stored. The caller closes it. */
struct store *sqlite_store_new(const char *directory) NEVER_NULL;
