/* A folder as a zip file that depends only on its files' names, contents and whether they run. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* `limit` bounds the files' bytes, and the result's. Git's and stackctl's own folders are left out.
 */
bool zip_folder(const char *folder, size_t limit, struct buffer *out, struct error *err) MUST_CHECK;
