/* JSON text for the busy paths, several times faster than jansson and with the same results.
 * Only plain text takes the short cut: jansson still has all that is rare or wrong. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>

/* As json_dumps() with JSON_COMPACT and JSON_ENCODE_ANY; `flags` may add JSON_SORT_KEYS. The caller
 * frees the result, which is NULL for no value or for a string that is not UTF-8. */
char *json_text_write(const json_t *value, size_t flags);

/* As json_loadb() with JSON_ALLOW_NUL; `flags` may add JSON_DECODE_ANY. The caller owns the result,
 * which is NULL if the text is not JSON. */
json_t *json_text_read(const char *text, size_t length, size_t flags);
/* The same, but it may leave out the member at `unneeded`, unchecked. That is a path of plain keys,
 * such as "items.metadata.name", which passes through arrays; or NULL. */
json_t *json_text_skim(const char *text, size_t length, const char *unneeded);
