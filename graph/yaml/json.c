/* The few forms of JSON that a YAML parser refuses. */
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

static bool add_string(struct buffer *out, const char *text, size_t length)
{
    json_auto_t *string = json_loadb(text, length, JSON_DECODE_ANY, NULL);
    if (string)
        yaml_write_quoted(out, json_string_value(string), json_string_length(string));
    return string;
}

char *yaml_respell_json(const char *text)
{
    if (text[strspn(text, " \t\n")] != '{')
        return NULL;
    AUTO_BUFFER out = {0};
    size_t depth = 0, count = 0;
    while (*text) {
        size_t length = *text == '"' ? string_length(text) : 1;
        if (*text == '"') {
            if (!add_string(&out, text, length))
                return NULL;
        } else if (!strchr("{}[],: \t\n+-.0123456789Eaeflnrstu", *text) ||
                   (*text == '}' && !depth--)) {
            return NULL;
        } else {
            if (*text == '{' && !depth++ && count++)
                buffer_add_text(&out, text[-1] == '\n' ? "--- " : "\n--- ");
            buffer_add_char(&out, (char)(*text == '\t' ? ' ' : *text));
        }
        text += length;
    }
    return buffer_take(&out);
}
