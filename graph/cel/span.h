/* Borrowed bytes that need not end in a NUL, and scanning them from the front. */
#pragma once
#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *data; /* never NULL */
    size_t length;
};

/* The arguments for "%.*s". */
#define SPAN_FORMAT(span) (int)(span).length, (span).data

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_of_buffer(const struct buffer *buffer)
{
    return (struct span){buffer_text(buffer), buffer->length};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline const char *span_end(struct span span)
{
    return span.data + span.length;
}

static inline void buffer_add_span(struct buffer *buffer, struct span span)
{
    buffer_add(buffer, span.data, span.length);
}

static inline bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* NUL beyond the end. */
static inline char span_at(struct span span, size_t index)
{
    if (index >= span.length)
        return '\0';
    return span.data[index];
}

int span_compare(struct span left, struct span right);
bool span_is(struct span span, const char *text);
bool span_starts_with(struct span span, struct span prefix);
bool span_has_only(struct span span, const char *set);
/* NULL if it does not occur. */
const char *span_find(struct span span, struct span part);
bool span_is_utf8(struct span span);
size_t span_count_characters(struct span span);

/* Each of these removes from the front of *rest what it returns or matches. */
struct span span_take(struct span *rest, size_t length);
struct span span_take_while(struct span *rest, const char *set);
struct span span_take_until(struct span *rest, const char *set);
struct span span_take_character(struct span *rest);
bool span_skip(struct span *rest, const char *prefix);

/* False unless there are digits, only digits, and they fit. */
bool span_to_unsigned(struct span digits, unsigned base, uint64_t *ret) MUST_CHECK;
