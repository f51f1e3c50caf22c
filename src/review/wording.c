#include "review/wording.h"

#include <string.h>

#include "base/buffer.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"

enum { LONGEST_TEXT = 400, CUT_TEXT_SIZE = 60 };

char *wording_bare(const json_t *value)
{
    if (json_is_string(value))
        return text_copy(json_string_value(value));
    return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) ?: text_copy("null");
}

static void add_text(struct buffer *out, const json_t *value)
{
    const char *text = json_string_value(value);
    size_t length = json_string_length(value);
    if (length > LONGEST_TEXT && !strchr(text, ' ')) {
        char start[CUT_TEXT_SIZE];
        text_copy_into(start, sizeof start, text);
        AUTO_FREE char *hash = digest_sha256_hex(text, length);
        buffer_printf(out, "%s... (%zu bytes, sha256 %.12s)", start, length, hash);
        return;
    }
    bool is_expression = text_starts_with(text, "${") && text_ends_with(text, "}");
    bool is_plain = length && text[0] != ' ' && text[length - 1] != ' ' &&
                    !text[strcspn(text, ",{}[]\"\n")] && !strstr(text, ": ") &&
                    strlen(text) == length;
    AUTO_FREE char *quoted = is_plain || is_expression ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    buffer_add_text(out, quoted ?: text);
}

static void add_flow(struct buffer *out, const json_t *value)
{
    const char *separator = "";
    if (json_is_string(value)) {
        add_text(out, value);
    } else if (json_is_array(value)) {
        buffer_add_char(out, '[');
        for (size_t i = 0; i < json_array_size(value); i++, separator = ", ") {
            buffer_add_text(out, separator);
            add_flow(out, json_array_get(value, i));
        }
        buffer_add_char(out, ']');
    } else if (json_is_object(value)) {
        buffer_add_char(out, '{');
        const char *key;
        json_t *member;
        json_object_foreach ((json_t *)value, key, member) {
            buffer_printf(out, "%s%s: ", separator, key);
            add_flow(out, member);
            separator = ", ";
        }
        buffer_add_char(out, '}');
    } else {
        AUTO_FREE char *text = wording_bare(value);
        buffer_add_text(out, text);
    }
}

char *wording_flow(const json_t *value)
{
    AUTO_BUFFER out = {0};
    add_flow(&out, value);
    return buffer_take(&out);
}

char *wording_list(const json_t *texts)
{
    AUTO_BUFFER out = {0};
    size_t count = json_array_size(texts);
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *text = wording_bare(json_array_get(texts, i));
        buffer_printf(&out, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " and ", text);
    }
    return buffer_take(&out);
}

json_t *value_as_list(const json_t *value)
{
    if (json_is_array(value))
        return json_share(value);
    return json_is_blank(value) ? json_array() : json_pack("[O]", value);
}

json_t *value_as_document(const json_t *value)
{
    const char *text = json_string_value(value);
    return (text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL) ?: json_share(value);
}

bool text_is_opaque(const char *text)
{
    return text && (*text == '(' || strstr(text, "${") || strstr(text, SECRET_DISPLAY));
}
