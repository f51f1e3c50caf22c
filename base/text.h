/* NUL-terminated UTF-8 text. A returned `char *` is the caller's to free. */
#pragma once
#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

char *text_copy(const char *text) NEVER_NULL;
char *text_copy_part(const char *text, size_t length) NEVER_NULL;
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0) NEVER_NULL;
/* Cuts what does not fit, at a character boundary. */
void text_copy_into(char *destination, size_t size, const char *text);

/* In place, and only ASCII letters. */
void text_make_lower(char *text);

/* These accept NULL for `text`, `left` and `right`; NULL equals only NULL. */
bool text_equal(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Reads one character and returns its length in bytes, or 0 if the bytes are not UTF-8. */
size_t text_decode_utf8(const char *bytes, size_t length, uint32_t *ret);
/* Replaces each byte that is not UTF-8 with U+FFFD. */
char *text_mend_utf8(const char *text) NEVER_NULL;

/* Finds the likeliest meaning of a mistyped word: set `word`, offer each candidate, then read
 * `best`, which borrows a candidate and stays NULL if none is close. */
struct suggestion {
    const char *word;
    const char *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
