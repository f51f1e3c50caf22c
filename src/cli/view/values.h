/* JSON values, as people read them. A returned `char *` is the caller's. */
#pragma once
#include "cli/view/page.h"

/* Borrowed; "" unless the member is a string. */
const char *value_text(const json_t *object, const char *key);
bool value_is(const json_t *object, const char *key, const char *text);
bool value_is_true(const json_t *object, const char *key);

/* JSON on one line, in which a secret's stand-in has no quotes. */
char *value_quoted(const json_t *value) NEVER_NULL;
/* A string as it is, and anything else as JSON on one line. */
char *value_bare(const json_t *value) NEVER_NULL;

/* Indented, with numbers no longer than they need be. */
void value_write_json(struct page *page, const json_t *value);
/* For a script to capture: a string exactly as it is, and anything else as JSON. */
void value_write_whole(struct page *page, const json_t *value);
void value_write_yaml(struct page *page, const json_t *value);
/* A line for each member, with the values aligned. */
void values_write(struct page *page, size_t indent, const json_t *object);

/* As "1.2s", "3m05s" or "1h02m". */
char *duration_text(int64_t milliseconds) NEVER_NULL;

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
