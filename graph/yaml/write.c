/* Values to YAML, laid out as kubectl does. libyaml's emitter cannot be told which plain scalars
 * would read back as another type, and it escapes every character beyond U+FFFF. */
#include "base/json.h"
#include "base/text.h"
#include "graph/yaml/internal.h"

#include <stdio.h>
#include <string.h>

/* A longer key must be marked as one with "? ". */
enum { INDENT = 2, LONGEST_SIMPLE_KEY = 128 };

static bool needs_escape(uint32_t character)
{
    return character < ' ' || (character >= 0x7F && character <= 0xA0) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069) || character == 0xFEFF ||
           character == 0xFFFE || character == 0xFFFF;
}

void yaml_write_quoted(struct buffer *out, const char *text, size_t length)
{
    buffer_add_char(out, '"');
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t size = text_decode_utf8(text + at, length - at, &character);
        if (character == '\n' || character == '\t')
            buffer_add_text(out, character == '\n' ? "\\n" : "\\t");
        else if (character == '"' || character == '\\')
            buffer_printf(out, "\\%c", text[at]);
        else if (needs_escape(character))
            buffer_printf(out, "\\u%04X", character);
        else
            buffer_add(out, text + at, size);
        at += size ? size : 1;
    }
    buffer_add_char(out, '"');
}

static bool is_printable(const char *text, size_t length, bool allows_breaks)
{
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t size = text_decode_utf8(text + at, length - at, &character);
        if (!size || (needs_escape(character) && !(allows_breaks && character == '\n')))
            return false;
        at += size;
    }
    return true;
}

/* Dates and 12:30 are text to kubectl, but not to every reader. */
static bool resembles_time(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits && (text[digits] == ':' || text[digits] == '-') &&
           !text[strspn(text, "0123456789:-+._ TtZ")];
}

static bool can_be_plain(const char *text, size_t length)
{
    if (!length || strchr(" -?:,[]{}#&*!|>'\"%@`<=", text[0]) || strchr(" :", text[length - 1]) ||
        strstr(text, ": ") || strstr(text, " #") || text_starts_with(text, "...") ||
        resembles_time(text) || !is_printable(text, length, false))
        return false;
    json_auto_t *meaning = yaml_resolve_plain(text, length);
    return json_is_string(meaning);
}

static bool can_be_block(const char *text, size_t length)
{
    return strchr(text, '\n') && !strchr(" \n", text[0]) && !strstr(text, " \n") &&
           !text_ends_with(text, "\n\n") && is_printable(text, length, true);
}

static void write_inline(struct buffer *out, const char *text, size_t length)
{
    if (can_be_plain(text, length))
        buffer_add(out, text, length);
    else
        yaml_write_quoted(out, text, length);
}

static void write_block(struct buffer *out, const char *text, int indent)
{
    buffer_add_text(out, text_ends_with(text, "\n") ? "|" : "|-");
    while (*text) {
        int length = (int)strcspn(text, "\n");
        buffer_printf(out, "\n%*s%.*s", length ? indent : 0, "", length, text);
        text += length + (text[length] == '\n');
    }
}

/* With the fewest digits that give the same number back. */
static void write_real(struct buffer *out, double number)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++)
        if (snprintf(text, sizeof text, "%.*g", digits, number) > 0 && strtod(text, NULL) == number)
            break;
    buffer_add_text(out, text);
}

static void write_scalar(struct buffer *out, const json_t *value, int indent)
{
    const char *text = json_string_value(value);
    if (text && can_be_block(text, json_string_length(value))) {
        write_block(out, text, indent ? indent : INDENT);
    } else if (text) {
        write_inline(out, text, json_string_length(value));
    } else if (json_is_real(value)) {
        write_real(out, json_real_value(value));
    } else {
        AUTO_FREE char *literal = json_canonical(value);
        buffer_add_text(out, literal);
    }
    buffer_add_char(out, '\n');
}

/* The line has already been indented. */
static void write_value(struct buffer *out, const json_t *value, int indent);

static void write_member(struct buffer *out, const char *key, const json_t *member, int indent)
{
    bool is_long = strlen(key) > LONGEST_SIMPLE_KEY;
    buffer_add_text(out, is_long ? "? " : "");
    write_inline(out, key, strlen(key));
    if (is_long)
        buffer_printf(out, "\n%*s", indent, "");

    int inner = json_array_size(member) ? indent : indent + INDENT;
    if (json_array_size(member) || json_object_size(member))
        buffer_printf(out, ":\n%*s", inner, "");
    else
        buffer_add_text(out, ": ");
    write_value(out, member, inner);
}

static void write_value(struct buffer *out, const json_t *value, int indent)
{
    if (!json_array_size(value) && !json_object_size(value))
        write_scalar(out, value, indent);

    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_printf(out, "%*s- ", i ? indent : 0, "");
        write_value(out, json_array_get(value, i), indent + INDENT);
    }
    int lead = 0;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        buffer_printf(out, "%*s", lead, "");
        write_member(out, key, member, indent);
        lead = indent;
    }
}

void yaml_write(struct buffer *out, const json_t *value)
{
    write_value(out, value, 0);
}
