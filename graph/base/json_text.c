#include "graph/base/json_text.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { PLAIN_DEPTH = 64, PLAIN_DIGITS = 18 /* so that it cannot overflow */ };

static bool is_plain(char character)
{
    return character >= ' ' && isascii(character) && character != '"' && character != '\\';
}

static size_t plain_length(const char *text, const char *end)
{
    const char *at = text;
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
    default:
        return write_by_jansson(out, value);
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

/* After the opening quote. */
static json_t *read_string(struct reader *reader)
{
    const char *first = reader->at;
    size_t length = plain_length(first, reader->end);
    reader->at += length;
    if (take(reader, '"'))
        return json_stringn_nocheck(first, length);

    while (reader->at < reader->end && *reader->at != '"')
        reader->at += *reader->at == '\\' && reader->at + 1 < reader->end ? 2 : 1;
    if (!take(reader, '"'))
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

static bool read_member(struct reader *reader, json_t *object, unsigned depth)
{
    if (!take(reader, '"'))
        return false;
    const char *key = reader->at;
    size_t length = plain_length(key, reader->end);
    reader->at += length;
    if (take(reader, '"'))
        return take(reader, ':') &&
               json_object_setn_new_nocheck(object, key, length, read_value(reader, depth)) == 0;

    reader->at = key;
    json_auto_t *decoded = read_string(reader);
    key = json_string_value(decoded);
    return key && strlen(key) == json_string_length(decoded) && take(reader, ':') &&
           json_object_set_new_nocheck(object, key, read_value(reader, depth)) == 0;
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

json_t *json_text_read(const char *text, size_t length, size_t flags)
{
    struct reader reader = {text, text + length};
    json_t *value = read_value(&reader, 0);
    take(&reader, '\n');
    if (reader.at == reader.end && (json_is_object(value) || json_is_array(value)))
        return value;
    json_decref(value);
    return json_loadb(text, length, flags | JSON_ALLOW_NUL, NULL);
}
