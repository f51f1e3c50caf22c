/* Values to YAML, laid out as kubectl does. libyaml writes them, but it knows no types, so the
 * style of each scalar is chosen here. */
#include "base/json.h"
#include "base/text.h"
#include "graph/yaml/internal.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

struct writer {
    yaml_document_t document;
    bool has_bidi_control;
};

static bool has_character_in(const char *text, size_t length, uint32_t first, uint32_t last)
{
    for (size_t at = 0; at < length; at++) {
        uint32_t character = 0;
        if (text_decode_utf8(text + at, length - at, &character) && character >= first &&
            character <= last)
            return true;
    }
    return false;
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
        resembles_time(text) || strchr(text, '\n'))
        return false;
    json_auto_t *meaning = yaml_resolve_plain(text, length);
    return json_is_string(meaning);
}

static bool can_be_block(const char *text)
{
    return strchr(text, '\n') && !strchr(" \n", text[0]) && !text_ends_with(text, "\n\n");
}

/* libyaml falls back to double quotes by itself for a character that it must escape. */
static yaml_scalar_style_t style_of(const char *text, size_t length)
{
    /* It would write U+2028 and U+2029 as line breaks, which they are not in YAML 1.2. */
    if (has_character_in(text, length, 0x2028, 0x2029))
        return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    if (can_be_block(text))
        return YAML_LITERAL_SCALAR_STYLE;
    return can_be_plain(text, length) ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE;
}

/* libyaml fails only for want of memory, which is treated as in memory.h. */
static int or_abort(int result)
{
    if (!result)
        abort();
    return result;
}

static int add_scalar(struct writer *writer, const char *text, size_t length,
                      yaml_scalar_style_t style)
{
    return or_abort(yaml_document_add_scalar(&writer->document, NULL, (const yaml_char_t *)text,
                                             (int)length, style));
}

/* The text may hold U+0000, and bytes that are not UTF-8 if it is a path. */
static int add_string(struct writer *writer, const char *bytes, size_t length)
{
    AUTO_BUFFER text = {0};
    for (size_t at = 0; at <= length; at += strlen(bytes + at) + 1) {
        AUTO_FREE char *part = text_mend_utf8(bytes + at);
        buffer_add(&text, part, strlen(part) + 1);
    }
    length = text.length - 1;
    writer->has_bidi_control |= has_character_in(text.data, length, 0x202A, 0x202E) ||
                                has_character_in(text.data, length, 0x2066, 0x2069);
    return add_scalar(writer, text.data, length, style_of(text.data, length));
}

/* With the fewest digits that give the same number back. */
static char *real_text(double number)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++)
        if (snprintf(text, sizeof text, "%.*g", digits, number) > 0 && strtod(text, NULL) == number)
            break;
    return text_copy(text);
}

/* Returns the new node's id. */
static int add_value(struct writer *writer, const json_t *value)
{
    yaml_document_t *document = &writer->document;
    if (json_is_string(value))
        return add_string(writer, json_string_value(value), json_string_length(value));
    if (json_is_array(value)) {
        int list = or_abort(yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE));
        for (size_t i = 0; i < json_array_size(value); i++) {
            int element = add_value(writer, json_array_get(value, i));
            or_abort(yaml_document_append_sequence_item(document, list, element));
        }
        return list;
    }
    if (json_is_object(value)) {
        int mapping = or_abort(yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE));
        const char *name;
        json_t *member;
        json_object_foreach ((json_t *)value, name, member) {
            int key = add_string(writer, name, strlen(name));
            or_abort(yaml_document_append_mapping_pair(document, mapping, key,
                                                       add_value(writer, member)));
        }
        return mapping;
    }
    AUTO_FREE char *text =
        json_is_real(value) ? real_text(json_real_value(value)) : json_canonical(value);
    return add_scalar(writer, text, strlen(text), YAML_PLAIN_SCALAR_STYLE);
}

static int on_output(void *out, unsigned char *bytes, size_t length)
{
    buffer_add(out, bytes, length);
    return 1;
}

void yaml_write(struct buffer *out, const json_t *value)
{
    struct writer writer = {0};
    or_abort(yaml_document_initialize(&writer.document, NULL, NULL, NULL, true, true));
    add_value(&writer, value);

    yaml_emitter_t emitter;
    or_abort(yaml_emitter_initialize(&emitter));
    yaml_emitter_set_output(&emitter, on_output, out);
    yaml_emitter_set_width(&emitter, -1);
    /* These reorder the line in an editor. libyaml escapes them only with all that is not ASCII. */
    yaml_emitter_set_unicode(&emitter, !writer.has_bidi_control);
    or_abort(yaml_emitter_dump(&emitter, &writer.document)); /* frees the document */
    yaml_emitter_delete(&emitter);
}
