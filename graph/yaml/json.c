/* libyaml reads JSON too, because jansson does not tell where a value was written. This file
 * respells the few forms of JSON that libyaml would refuse or misread. */
#include "base/text.h"
#include "graph/yaml/internal.h"

#include <string.h>

/* The length of the string that starts here, with its quotes. */
static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

/* YAML forbids these or takes them for line breaks, and it has no surrogate pairs. */
static bool needs_yaml_escape(uint32_t character)
{
    return (character >= 0x7F && character <= 0x9F) || character == 0x2028 || character == 0x2029 ||
           character >= 0xFFFE;
}

/* A string that needs no change is copied as it is, so that errors keep their columns. */
static bool add_string(struct buffer *out, const char *source, size_t length)
{
    json_auto_t *string = json_loadb(source, length, JSON_DECODE_ANY, NULL);
    if (!string)
        return false;
    AUTO_BUFFER escaped = {0};
    bool is_needed = false;
    const char *text = json_string_value(string), *end = text + json_string_length(string);
    while (text < end) {
        uint32_t character = 0;
        size_t size = text_decode_utf8(text, (size_t)(end - text), &character);
        is_needed |= needs_yaml_escape(character);
        if (needs_yaml_escape(character) || character < ' ' || *text == '"' || *text == '\\')
            buffer_printf(&escaped, character > 0xFFFF ? "\\U%08X" : "\\u%04X", character);
        else
            buffer_add(&escaped, text, size);
        text += size;
    }
    if (is_needed)
        buffer_printf(out, "\"%s\"", buffer_text(&escaped));
    else
        buffer_add(out, source, length);
    return true;
}

struct respelling {
    struct buffer out;
    size_t depth;
    bool needs_separator; /* an object has ended, and no --- has followed */
};

/* Adds a character that is outside any string. False if JSON cannot have it there. */
static bool add_character(struct respelling *json, char character)
{
    if (!character || !strchr("{}[],: \t\n+-.0123456789Eaeflnrstu", character) ||
        (character == '}' && !json->depth--))
        return false;
    if (character == '{' && !json->depth++ && json->needs_separator)
        buffer_add_text(&json->out,
                        json->out.data[json->out.length - 1] == '\n' ? "--- " : "\n--- ");
    json->needs_separator = character == '}' || (json->needs_separator && character != '-');
    buffer_add_char(&json->out, (char)(character == '\t' && !json->depth ? ' ' : character));
    return true;
}

void yaml_respell_json(struct yaml_file *file)
{
    const char *text = file->text;
    struct respelling json = {0};
    bool is_json = text[strspn(text, " \t\n")] == '{';
    while (is_json && text < file->text + file->length) {
        size_t length = *text == '"' ? string_length(text) : 1;
        is_json = *text == '"' ? add_string(&json.out, text, length) : add_character(&json, *text);
        text += length;
    }
    if (is_json) {
        free(file->text);
        file->length = json.out.length;
        file->text = buffer_take(&json.out);
    }
    buffer_release(&json.out);
}
