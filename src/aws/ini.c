#include "aws/ini.h"

#include "base/file.h"
#include "base/text.h"
#include "base/wipe.h"

#include <string.h>

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { FILE_LIMIT = 16 << 20 };

struct reader {
    json_t *sections;
    json_t *section;   /* borrowed from `sections` */
    const char *outer; /* the key that indented lines belong to, or NULL */
    size_t outer_indent;
};

static char *trimmed(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static bool read_heading(struct reader *reader, char *line)
{
    char *end = strchr(line, ']');
    if (!end)
        return false;
    *end = '\0';
    const char *name = trimmed(line + 1);
    if (!json_object_get(reader->sections, name))
        json_object_set_new_nocheck(reader->sections, name, json_object());
    reader->section = json_object_get(reader->sections, name);
    reader->outer = NULL;
    return true;
}

static bool read_setting(struct reader *reader, char *line, size_t indent)
{
    char *value = line;
    char *key = trimmed(strsep(&value, "=:"));
    if (!reader->section || !value || !*key)
        return false;
    value = trimmed(value);
    text_make_lower(key);

    bool is_nested = reader->outer && indent > reader->outer_indent;
    AUTO_FREE char *name = is_nested ? text_format("%s.%s", reader->outer, key) : text_copy(key);
    if (*value)
        json_object_set_new_nocheck(reader->section, name, json_string_nocheck(value));
    if (!is_nested) {
        reader->outer = *value ? NULL : key;
        reader->outer_indent = indent;
    }
    return true;
}

static bool read_line(struct reader *reader, char *line)
{
    size_t indent = strspn(line, BLANKS);
    line = trimmed(line);
    if (!*line || *line == '#' || *line == ';')
        return true;
    return *line == '[' ? read_heading(reader, line) : read_setting(reader, line, indent);
}

bool ini_read(const char *path, json_t **ret, struct error *err)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};
    if (!file_read(path, FILE_LIMIT, &text, err) && err->kind != ERROR_ABSENT) {
        err->kind = ERROR_CREDENTIALS;
        return false;
    }

    json_auto_t *sections = json_object();
    struct reader reader = {.sections = sections};
    char *rest = text.data;
    if (text_starts_with(rest, BYTE_ORDER_MARK))
        rest += strlen(BYTE_ORDER_MARK);
    for (int number = 1; rest; number++) {
        if (read_line(&reader, strsep(&rest, "\n")))
            continue;
        error_format(err, ERROR_CREDENTIALS, "expected a [section], or `key = value` within one");
        return error_at(err, (struct position){path, number, 1});
    }
    *ret = json_incref(sections);
    return true;
}
