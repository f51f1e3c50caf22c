/* Lists of words that are written as one text. The caller owns what is returned. */
#pragma once
#include "base/memory.h"

#include <jansson.h>

/* An array of the words between any of `separators`. `text` may be NULL. */
json_t *words_split(const char *text, const char *separators) NEVER_NULL;
/* "a b c" as "a, b, c". */
char *words_with_commas(const char *words) NEVER_NULL;
