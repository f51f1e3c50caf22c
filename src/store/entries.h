/* A stack's entries, as the stores handle them. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* The key of the engine's header. */
#define ENTRIES_HEADER "stack"

/* JSON, compressed with zlib. */
void entries_compress(const json_t *entries, struct buffer *out);
bool entries_decompress(const struct buffer *compressed, json_t **ret, struct error *err)
    MUST_CHECK;

/* Sets each of `changes` in `entries`, sharing it, or removes the entry if it is null. */
void entries_apply_changes(json_t *entries, const json_t *changes);

/* A new array of the stacks that this one reads; empty once it has been deleted or has moved. */
json_t *entries_reads(const json_t *entries) NEVER_NULL;
