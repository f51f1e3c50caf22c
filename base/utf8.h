/* Characters in text that is known to be UTF-8. text.h reads text that may not be. */
#pragma once
#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

static inline bool utf8_is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static inline size_t utf8_count(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += !utf8_is_continuation(bytes[i]);
    return count;
}

static inline void buffer_add_utf8(struct buffer *buffer, uint32_t character)
{
    static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    buffer_add_char(buffer, (char)(leads[following] | character >> (6 * following)));
    while (following--)
        buffer_add_char(buffer, (char)(0x80 | (character >> (6 * following) & 0x3F)));
}
