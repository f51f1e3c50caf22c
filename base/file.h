/* Whole files, written so that a crash leaves the old content or the new and never a part. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* Appends to `out`. ERROR_ABSENT if there is no such file, ERROR_LIMIT beyond `limit` bytes. */
bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err) MUST_CHECK;

/* Both are durable, and leave a file that only its owner can read. file_create fails with
 * ERROR_EXISTS where file_replace would overwrite. */
bool file_create(const char *path, const void *bytes, size_t length, struct error *err) MUST_CHECK;
bool file_replace(const char *path, const void *bytes, size_t length, struct error *err) MUST_CHECK;

/* Makes the directory and any missing parent, for their owner alone. */
bool directory_create(const char *path, struct error *err) MUST_CHECK;
