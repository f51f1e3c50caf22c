/* A stack's entries, as the stores that keep them in one piece handle them. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* JSON, compressed with zlib. */
void entries_compress(const json_t *entries, struct buffer *out);
bool entries_decompress(const struct buffer *compressed, json_t **ret, struct error *err)
    MUST_CHECK;

/* Sets each of `changes` in `entries`, sharing it, or removes the entry if it is null. */
void entries_apply_changes(json_t *entries, const json_t *changes);
