#include "base/text.h"

#include "base/buffer.h"
#include "base/utf8.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_SUGGESTED_WORD = 96, SHORT_TEXT_SIZE = 512 };

char *text_copy(const char *text)
{
    return text_copy_part(text, strlen(text));
}

char *text_copy_part(const char *text, size_t length)
{
    char *copy = memory_resize(NULL, length + 1, 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *text_vformat(const char *format, va_list arguments)
{
    /* Most texts are short, and vasprintf() takes three allocations for one. */
    char start[SHORT_TEXT_SIZE];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(start, sizeof start, format, arguments);
    char *text = (size_t)length < sizeof start ? text_copy_part(start, (size_t)length) : NULL;
    if (!text && vasprintf(&text, format, again) < 0)
        abort(); /* out of memory: see memory.h */
    va_end(again);
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void text_copy_into(char *destination, size_t size, const char *text)
{
    size_t length = strnlen(text, size - 1);
    while (length > 0 && utf8_is_continuation(text[length]))
        length--;
    memmove(destination, text, length);
    destination[length] = '\0';
}

void text_make_lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

bool text_equal(const char *left, const char *right)
{
    return left && right ? strcmp(left, right) == 0 : left == right;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = text ? strlen(text) : 0;
    size_t suffix_length = strlen(suffix);
    return text && length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

size_t text_decode_utf8(const char *bytes, size_t length, uint32_t *ret)
{
    static const uint32_t smallest_of_width[] = {0, 0, 0x80, 0x800, 0x10000};
    if (length == 0 || utf8_is_continuation(bytes[0]))
        return 0;

    unsigned char lead = (unsigned char)bytes[0];
    size_t width = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead > 0xF4 || width > length)
        return 0;

    uint32_t character = width == 1 ? lead : lead & (0x7FU >> width);
    for (size_t i = 1; i < width; i++) {
        if (!utf8_is_continuation(bytes[i]))
            return 0;
        character = character << 6 | ((unsigned char)bytes[i] & 0x3F);
    }
    bool is_surrogate = character >= 0xD800 && character <= 0xDFFF;
    if (character < smallest_of_width[width] || character > 0x10FFFF || is_surrogate)
        return 0;
    *ret = character;
    return width;
}

char *text_mend_utf8(const char *text)
{
    size_t ascii = 0;
    while (text[ascii] && isascii(text[ascii]))
        ascii++;
    if (!text[ascii])
        return text_copy_part(text, ascii);

    AUTO_BUFFER mended = {0};
    for (size_t left = strlen(text); left > 0;) {
        uint32_t character;
        size_t width = text_decode_utf8(text, left, &character);
        if (width)
            buffer_add(&mended, text, width);
        else
            buffer_add_text(&mended, "\xEF\xBF\xBD");
        text += MAX(width, 1);
        left -= MAX(width, 1);
    }
    return buffer_take(&mended);
}

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *from, size_t from_length, const char *to, size_t to_length)
{
    size_t rows[3][LONGEST_SUGGESTED_WORD + 1] = {0};
    for (size_t j = 0; j <= to_length; j++)
        rows[0][j] = j;

    for (size_t i = 1; i <= from_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= to_length; j++) {
            size_t substituted = above[j - 1] + !same_letter(from[i - 1], to[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, substituted);
            if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) &&
                same_letter(from[i - 2], to[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[from_length % 3][to_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t word_length = strlen(suggestion->word);
    size_t candidate_length = strlen(candidate);
    size_t longer = MAX(word_length, candidate_length);
    size_t tolerated = 1 + word_length / 4;
    if (longer > LONGEST_SUGGESTED_WORD || longer - MIN(word_length, candidate_length) > tolerated)
        return;

    size_t distance = edit_distance(suggestion->word, word_length, candidate, candidate_length);
    if (distance > tolerated || distance >= longer)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
