#include "cli/view/values.h"

#include "base/placeholder.h"
#include "base/text.h"
#include "graph/yaml/yaml.h"

#include <errno.h>

const char *value_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool value_is(const json_t *object, const char *key, const char *text)
{
    return text_equal(value_text(object, key), text);
}

bool value_is_true(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* Seventeen digits keep every number, but spell 0.1 as 0.10000000000000001. */
static char *json_readable(const json_t *value, size_t style)
{
    style |= JSON_ENCODE_ANY;
    AUTO_FREE char *exact = json_dumps(value, style);
    AUTO_FREE char *brief = json_dumps(value, style | JSON_REAL_PRECISION(15));
    if (text_equal(exact, brief))
        return TAKE(exact);
    json_auto_t *read_back = json_loads(brief, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return json_equal(value, read_back) ? TAKE(brief) : TAKE(exact);
}

char *value_quoted(const json_t *value)
{
    json_auto_t *shown = placeholder_display(value);
    if (text_equal(json_string_value(shown), SECRET_DISPLAY))
        return text_copy(SECRET_DISPLAY);
    char *text = shown ? json_readable(shown, 0) : NULL;
    return text ? text : text_copy("null");
}

char *value_bare(const json_t *value)
{
    json_auto_t *shown = placeholder_display(value);
    return json_is_string(shown) ? text_copy(json_string_value(shown)) : value_quoted(shown);
}

void values_write(struct page *page, size_t indent, const json_t *object)
{
    size_t widest = 0;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        size_t width = page_width(key);
        widest = width > widest ? width : widest;
    }
    json_object_foreach ((json_t *)object, key, value) {
        AUTO_FREE char *text = value_bare(value);
        page_move_to(page, indent);
        page_add(page, STYLE_CYAN, "%s", key);
        page_move_to(page, indent + widest + PAGE_GAP);
        page_line(page, STYLE_PLAIN, "%s", text);
    }
}

char *duration_text(int64_t milliseconds)
{
    long long seconds = milliseconds / 1000;
    if (seconds < 60)
        return text_format("%lld.%llds", seconds, (long long)milliseconds % 1000 / 100);
    if (seconds < 3600)
        return text_format("%lldm%02llds", seconds / 60, seconds % 60);
    return text_format("%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
}

void value_write_json(struct page *page, const json_t *value)
{
    AUTO_FREE char *text = json_readable(value, JSON_INDENT(2));
    if (text)
        page_add_lines(page, STYLE_PLAIN, 0, text);
    else
        page->failure = EILSEQ;
}

void value_write_whole(struct page *page, const json_t *value)
{
    if (json_is_object(value) || json_is_array(value)) {
        value_write_json(page, value);
        return;
    }
    AUTO_FREE char *text = value_bare(value);
    page_add_data(page, text);
}

void value_write_yaml(struct page *page, const json_t *value)
{
    AUTO_BUFFER text = {0};
    yaml_write(&text, value);
    page_add_data(page, buffer_text(&text));
}
