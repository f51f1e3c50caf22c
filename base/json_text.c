#include "base/json_text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { PLAIN_DEPTH = 64, PLAIN_DIGITS = 18 /* so that it cannot overflow */ };

/* Most of the time goes here, so it takes eight bytes at once while it can. */
static bool are_all_plain(const char *text)
{
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    /* Each term sets a top bit if any byte is not ASCII, a control, a quote or a backslash. */
    uint64_t others = bytes | (bytes - ones * ' ') | ((bytes ^ ones * '"') - ones) |
                      ((bytes ^ ones * '\\') - ones);
    return !(others & ones * 0x80);
}

static bool is_plain(char character)
{
    return character >= ' ' && isascii(character) && character != '"' && character != '\\';
}

static size_t plain_length(const char *text, const char *end)
{
    const char *at = text;
    while ((size_t)(end - at) >= sizeof(uint64_t) && are_all_plain(at))
        at += sizeof(uint64_t);
    while (at < end && is_plain(*at))
        at++;
    return (size_t)(at - text);
}

static int add_piece(const char *piece, size_t length, void *out)
{
    buffer_add(out, piece, length);
    return 0;
}

static bool write_by_jansson(struct buffer *out, const json_t *value)
{
    return json_dump_callback(value, add_piece, out, JSON_ENCODE_ANY) == 0;
}

static bool write_string(struct buffer *out, const char *text, size_t length)
{
    if (plain_length(text, text + length) < length) {
        json_auto_t *string = json_stringn(text, length);
        return string && write_by_jansson(out, string);
    }
    buffer_add_char(out, '"');
    buffer_add(out, text, length);
    buffer_add_char(out, '"');
    return true;
}

static bool write_value(struct buffer *out, const json_t *value, bool sorts);

static bool write_array(struct buffer *out, const json_t *array, bool sorts)
{
    buffer_add_char(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (i)
            buffer_add_char(out, ',');
        if (!write_value(out, json_array_get(array, i), sorts))
            return false;
    }
    buffer_add_char(out, ']');
    return true;
}

static bool write_member(struct buffer *out, void *member, bool sorts)
{
    if (out->data[out->length - 1] != '{')
        buffer_add_char(out, ',');
    if (!write_string(out, json_object_iter_key(member), json_object_iter_key_len(member)))
        return false;
    buffer_add_char(out, ':');
    return write_value(out, json_object_iter_value(member), sorts);
}

static int by_key(const void *left, const void *right)
{
    return strcmp(json_object_iter_key(*(void *const *)left),
                  json_object_iter_key(*(void *const *)right));
}

static bool write_sorted_members(struct buffer *out, json_t *object)
{
    AUTO_FREE void **members = memory_resize(NULL, json_object_size(object), sizeof(void *));
    size_t count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        members[count++] = at;
    qsort((void *)members, count, sizeof(void *), by_key);
    for (size_t i = 0; i < count; i++)
        if (!write_member(out, members[i], true))
            return false;
    return true;
}

static bool write_members(struct buffer *out, json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!write_member(out, at, false))
            return false;
    return true;
}

static bool write_object(struct buffer *out, json_t *object, bool sorts)
{
    buffer_add_char(out, '{');
    bool is_written = sorts ? write_sorted_members(out, object) : write_members(out, object);
    buffer_add_char(out, '}');
    return is_written;
}

static bool write_value(struct buffer *out, const json_t *value, bool sorts)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return write_object(out, (json_t *)value, sorts);
    case JSON_ARRAY:
        return write_array(out, value, sorts);
    case JSON_STRING:
        return write_string(out, json_string_value(value), json_string_length(value));
    case JSON_INTEGER:
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return true;
    case JSON_REAL:
        return write_by_jansson(out, value);
    default:
        buffer_add_text(out, json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false");
        return true;
    }
}

char *json_text_write(const json_t *value, size_t flags)
{
    AUTO_BUFFER out = {0};
    if (!value || !write_value(&out, value, flags & JSON_SORT_KEYS))
        return NULL;
    size_t size = out.length + 1; /* some callers keep it for long */
    return memory_resize(buffer_take(&out), size, 1);
}

/* Reads compact text. Each function gives NULL or false where it is out of its depth. */
struct reader {
    const char *at;
    const char *end;
    const char *unneeded; /* what is left of that path from here; NULL when off it */
};

static bool take(struct reader *reader, char character)
{
    bool is_there = reader->at < reader->end && *reader->at == character;
    reader->at += is_there;
    return is_there;
}

static bool take_word(struct reader *reader, const char *word)
{
    size_t length = strlen(word);
    bool is_there =
        (size_t)(reader->end - reader->at) >= length && !memcmp(reader->at, word, length);
    reader->at += is_there ? length : 0;
    return is_there;
}

/* After the opening quote, as is read_string(). */
static bool pass_string(struct reader *reader)
{
    while (reader->at < reader->end && *reader->at != '"')
        reader->at += *reader->at == '\\' && reader->at + 1 < reader->end ? 2 : 1;
    return take(reader, '"');
}

/* Moves on to the comma or brace that ends a member. */
static bool pass_value(struct reader *reader)
{
    for (size_t depth = 0; reader->at < reader->end;) {
        char next = *reader->at;
        if (!depth && (next == ',' || next == '}'))
            return true;
        reader->at++;
        if (next == '"')
            pass_string(reader);
        depth += (size_t)(next == '{' || next == '[') - (size_t)(next == '}' || next == ']');
    }
    return false;
}

static json_t *read_string(struct reader *reader)
{
    const char *first = reader->at;
    size_t length = plain_length(first, reader->end);
    reader->at += length;
    if (take(reader, '"'))
        return json_stringn_nocheck(first, length);

    if (!pass_string(reader))
        return NULL;
    size_t quoted_length = (size_t)(reader->at - first) + 1;
    return json_loadb(first - 1, quoted_length, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

/* Of a fraction it reads only the start, and so leaves its caller with something unexpected. */
static json_t *read_natural(struct reader *reader)
{
    if (take(reader, '0'))
        return json_integer(0);
    json_int_t number = 0;
    for (int i = 0; i < PLAIN_DIGITS && reader->at < reader->end && isdigit(*reader->at & 0xFF);
         i++)
        number = number * 10 + (*reader->at++ - '0');
    return number ? json_integer(number) : NULL;
}

static json_t *read_value(struct reader *reader, unsigned depth);

static json_t *read_array(struct reader *reader, unsigned depth)
{
    json_auto_t *array = json_array();
    for (bool is_first = true; !take(reader, ']'); is_first = false)
        if ((!is_first && !take(reader, ',')) ||
            json_array_append_new(array, read_value(reader, depth)) < 0)
            return NULL;
    return TAKE(array);
}

static bool read_member_value(struct reader *reader, json_t *object, const char *key, size_t length,
                              unsigned depth)
{
    const char *unneeded = reader->unneeded;
    bool is_on_path =
        unneeded && strcspn(unneeded, ".") == length && !memcmp(unneeded, key, length);
    if (!take(reader, ':'))
        return false;
    if (is_on_path && !unneeded[length])
        return pass_value(reader);

    reader->unneeded = is_on_path ? unneeded + length + 1 : NULL;
    json_t *value = read_value(reader, depth);
    reader->unneeded = unneeded;
    return json_object_setn_new_nocheck(object, key, length, value) == 0;
}

static bool read_member(struct reader *reader, json_t *object, unsigned depth)
{
    if (!take(reader, '"'))
        return false;
    const char *key = reader->at;
    size_t length = plain_length(key, reader->end);
    reader->at += length;
    if (take(reader, '"'))
        return read_member_value(reader, object, key, length, depth);

    reader->at = key;
    json_auto_t *decoded = read_string(reader);
    key = json_string_value(decoded);
    return key && strlen(key) == json_string_length(decoded) &&
           read_member_value(reader, object, key, strlen(key), depth);
}

static json_t *read_object(struct reader *reader, unsigned depth)
{
    json_auto_t *object = json_object();
    for (bool is_first = true; !take(reader, '}'); is_first = false)
        if ((!is_first && !take(reader, ',')) || !read_member(reader, object, depth))
            return NULL;
    return TAKE(object);
}

static json_t *read_value(struct reader *reader, unsigned depth)
{
    if (take(reader, '"'))
        return read_string(reader);
    if (depth < PLAIN_DEPTH && take(reader, '{'))
        return read_object(reader, depth + 1);
    if (depth < PLAIN_DEPTH && take(reader, '['))
        return read_array(reader, depth + 1);
    if (take_word(reader, "true"))
        return json_true();
    if (take_word(reader, "false"))
        return json_false();
    return take_word(reader, "null") ? json_null() : read_natural(reader);
}

static json_t *read_text(const char *text, size_t length, size_t flags, const char *unneeded)
{
    struct reader reader = {text, text + length, unneeded};
    json_t *value = read_value(&reader, 0);
    take(&reader, '\n');
    if (reader.at == reader.end && (json_is_object(value) || json_is_array(value)))
        return value;
    json_decref(value);
    return json_loadb(text, length, flags | JSON_ALLOW_NUL, NULL);
}

json_t *json_text_read(const char *text, size_t length, size_t flags)
{
    return read_text(text, length, flags, NULL);
}

json_t *json_text_skim(const char *text, size_t length, const char *unneeded)
{
    return read_text(text, length, 0, unneeded);
}
