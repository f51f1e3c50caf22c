#include "graph/cel/span.h"

#include "base/text.h"
#include "base/utf8.h"

int span_compare(struct span left, struct span right)
{
    int order =
        memcmp(left.data, right.data, left.length < right.length ? left.length : right.length);
    return order ? order : (left.length > right.length) - (left.length < right.length);
}

bool span_is(struct span span, const char *text)
{
    return span_compare(span, span_of(text)) == 0;
}

bool span_starts_with(struct span span, struct span prefix)
{
    return span.length >= prefix.length && memcmp(span.data, prefix.data, prefix.length) == 0;
}

bool span_has_only(struct span span, const char *set)
{
    span_take_while(&span, set);
    return span.length == 0;
}

const char *span_find(struct span span, struct span part)
{
    return memmem(span.data, span.length, part.data, part.length);
}

bool span_is_utf8(struct span span)
{
    while (span.length) {
        uint32_t character;
        size_t length = text_decode_utf8(span.data, span.length, &character);
        if (!length)
            return false;
        span_take(&span, length);
    }
    return true;
}

size_t span_count_characters(struct span span)
{
    return utf8_count(span.data, span.length);
}

struct span span_take(struct span *rest, size_t length)
{
    struct span taken = {rest->data, length < rest->length ? length : rest->length};
    *rest = span_between(span_end(taken), span_end(*rest));
    return taken;
}

struct span span_take_while(struct span *rest, const char *set)
{
    size_t length = 0;
    while (is_one_of(span_at(*rest, length), set))
        length++;
    return span_take(rest, length);
}

struct span span_take_until(struct span *rest, const char *set)
{
    size_t length = 0;
    while (length < rest->length && !is_one_of(rest->data[length], set))
        length++;
    return span_take(rest, length);
}

struct span span_take_character(struct span *rest)
{
    size_t length = 1;
    while (utf8_is_continuation(span_at(*rest, length)))
        length++;
    return span_take(rest, length);
}

bool span_skip(struct span *rest, const char *prefix)
{
    struct span wanted = span_of(prefix);
    if (!span_starts_with(*rest, wanted))
        return false;
    span_take(rest, wanted.length);
    return true;
}

bool span_to_unsigned(struct span digits, unsigned base, uint64_t *ret)
{
    uint64_t number = 0;
    for (size_t i = 0; i < digits.length; i++) {
        char character = digits.data[i];
        unsigned digit = character <= '9' ? character - '0' : (character | 0x20) - 'a' + 10;
        if (!is_one_of(character, HEX_DIGITS) || digit >= base ||
            __builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit, &number))
            return false;
    }
    *ret = number;
    return digits.length > 0;
}
