#include "graph/cloudformation/values.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/schema/schema.h"
#include "graph/yaml/yaml.h"

#include <math.h>
#include <string.h>

/* No input can have this key: see placeholder_key_is_reserved(). An expression is
 * {EXPRESSION: its sort, cel, parts?}. */
#define EXPRESSION "\uFDD0expression"

json_t *expression_new(enum sort sort, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *cel = json_vsprintf(format, arguments);
    va_end(arguments);
    return json_pack("{si, so}", EXPRESSION, (int)sort, "cel", cel);
}

bool is_expression(const json_t *value)
{
    return json_object_get(value, EXPRESSION);
}

static bool has_sort(const json_t *value, enum sort sort)
{
    return is_expression(value) && json_integer_value(json_object_get(value, EXPRESSION)) == sort;
}

bool is_list_expression(const json_t *value)
{
    return has_sort(value, SORT_LIST);
}

bool is_compound(const json_t *value)
{
    return json_is_array(value) || (json_is_object(value) && !is_expression(value));
}

bool has_expression(const json_t *value)
{
    if (!is_compound(value))
        return is_expression(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (has_expression(json_array_get(value, i)))
            return true;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (has_expression(member))
            return true;
    return false;
}

/* CEL wants the elements of a literal to be of one type, so with `is_member` each is made dyn. */
static void add_cel(struct buffer *out, const json_t *value, bool is_member)
{
    buffer_add_text(out, is_member ? "dyn(" : "");
    if (!is_compound(value)) {
        AUTO_FREE char *literal = is_expression(value) ? NULL : json_canonical(value);
        buffer_add_text(out, literal ?: json_text_at(value, "cel"));
    } else {
        buffer_add_char(out, json_is_array(value) ? '[' : '{');
        const char *separator = "";
        for (size_t i = 0; i < json_array_size(value); i++, separator = ", ") {
            const json_t *element = json_array_get(value, i);
            buffer_add_text(out, separator);
            add_cel(out, element, !json_is_string(element) && !has_sort(element, SORT_TEXT));
        }
        const char *key;
        json_t *member;
        json_object_foreach ((json_t *)value, key, member) {
            json_auto_t *name = json_string(key);
            buffer_add_text(out, separator);
            add_cel(out, name, false);
            buffer_add_text(out, ": ");
            add_cel(out, member, true);
            separator = ", ";
        }
        buffer_add_char(out, json_is_array(value) ? ']' : '}');
    }
    buffer_add_text(out, is_member ? ")" : "");
}

char *value_to_cel(const json_t *value)
{
    AUTO_BUFFER cel = {0};
    add_cel(&cel, value, false);
    return buffer_take(&cel);
}

json_t *value_as_text(const json_t *value)
{
    if (json_is_real(value))
        return json_sprintf(json_real_value(value) == floor(json_real_value(value)) ? "%.1f"
                                                                                    : "%.15g",
                            json_real_value(value));
    if (has_sort(value, SORT_ANY))
        return expression_new(SORT_TEXT, "string(%s)", json_text_at(value, "cel"));
    AUTO_FREE char *text =
        json_is_integer(value) || json_is_boolean(value) ? json_canonical(value) : NULL;
    return text ? json_string(text) : json_share(value);
}

static void add_part(json_t *parts, struct buffer *pending, const json_t *part)
{
    const json_t *inner = json_object_get(part, "parts");
    for (size_t i = 0; i < json_array_size(inner); i++)
        add_part(parts, pending, json_array_get(inner, i));
    json_auto_t *text = inner ? NULL : value_as_text(part);
    if (json_is_string(text))
        buffer_add_text(pending, json_string_value(text));
    if (!is_expression(text))
        return;
    if (pending->length)
        json_array_append_new(parts, json_string(pending->data));
    buffer_truncate(pending, 0);
    json_array_append(parts, text);
}

json_t *value_concatenate(const json_t *parts)
{
    json_auto_t *merged = json_array();
    AUTO_BUFFER pending = {0};
    for (size_t i = 0; i < json_array_size(parts); i++)
        add_part(merged, &pending, json_array_get(parts, i));
    if (pending.length || json_is_blank(merged))
        json_array_append_new(merged, json_string(buffer_text(&pending)));
    if (json_array_size(merged) == 1)
        return json_share(json_array_get(merged, 0));
    AUTO_FREE char *list = value_to_cel(merged);
    json_t *whole = expression_new(SORT_TEXT, "%s.join(\"\")", list);
    json_object_set(whole, "parts", merged);
    return whole;
}

static void add_template_text(struct buffer *out, const json_t *value)
{
    const json_t *parts = json_object_get(value, "parts");
    for (size_t i = 0; i < json_array_size(parts); i++)
        add_template_text(out, json_array_get(parts, i));
    if (is_expression(value) && !parts)
        buffer_printf(out, "${%s}", json_text_at(value, "cel"));
    for (const char *at = json_string_value(value) ?: ""; *at; at++) {
        bool opens = at[0] == '$' && at[1] == '{';
        if (opens)
            buffer_add_text(out, "${\"${\"}");
        else
            buffer_add_char(out, *at);
        at += opens;
    }
}

static json_t *convert_expression(const json_t *value, const char *type)
{
    static const char *const CONVERSIONS[][2] = {
        {"integer", "int"}, {"number", "double"}, {"boolean", "bool"}};
    const char *cel = json_text_at(value, "cel");
    for (size_t i = 0; i < COUNT_OF(CONVERSIONS); i++)
        if (text_equal(type, CONVERSIONS[i][0]) && !is_list_expression(value))
            return expression_new(SORT_ANY, "%s(%s)", CONVERSIONS[i][1], cel);
    if (text_equal(type, "object") && has_sort(value, SORT_TEXT))
        return expression_new(SORT_ANY, "json.unmarshal(%s)", cel);
    return text_equal(type, "string") ? value_as_text(value) : json_share(value);
}

/* NULL if the text does not spell a value of that type. */
static json_t *parse_as(const char *text, const char *type)
{
    bool is_number =
        text_is_one_of(type, "integer number") && !text[strspn(text, "0123456789+-.eE")];
    json_auto_t *parsed = NULL;
    if (text_equal(type, "boolean") ||
        (text_equal(type, "object") && text[strspn(text, " \t\r\n")] == '{'))
        return yaml_read_value("", text, strlen(text), &parsed, &(struct error){0}) &&
                       (json_is_boolean(parsed) || json_is_object(parsed))
                   ? TAKE(parsed)
                   : NULL;
    char *end;
    double number = strtod(text, &end);
    if (!is_number || *end || !(number > -0x1p53 && number < 0x1p53))
        return NULL;
    return number == (double)(json_int_t)number ? json_integer((json_int_t)number)
                                                : json_real(number);
}

static json_t *convert(const json_t *value, const json_t *schema)
{
    const char *type = json_text_at(schema, "type");
    if (is_expression(value))
        return convert_expression(value, type);
    /* CloudFormation takes empty text for a number or a boolean that is not set. */
    if (json_is_string(value) && json_is_blank(value) &&
        text_is_one_of(type, "integer number boolean"))
        return json_null();
    json_auto_t *spelled = json_is_real(value) && text_equal(type, "integer") ? value_as_text(value)
                                                                              : json_share(value);
    if (json_is_string(spelled))
        return parse_as(json_string_value(spelled), type) ?: json_share(value);
    if (!text_equal(type, "string") || json_is_array(value))
        return json_share(value);
    if (!json_is_object(value))
        return value_as_text(value);
    AUTO_FREE char *text = has_expression(value) ? value_to_cel(value) : json_canonical(value);
    return has_expression(value) ? expression_new(SORT_TEXT, "json.marshal(%s)", text)
                                 : json_string(text);
}

json_t *value_to_template(const json_t *value, const json_t *schema)
{
    json_auto_t *converted = convert(value, schema);
    if (is_expression(converted) || json_is_string(converted)) {
        AUTO_BUFFER text = {0};
        add_template_text(&text, converted);
        return json_string(buffer_text(&text));
    }
    json_t *copy = json_copy(converted);
    for (size_t i = 0; i < json_array_size(converted); i++)
        json_array_set_new(copy, i,
                           value_to_template(json_array_get(converted, i), schema_items(schema)));
    const char *key;
    json_t *member;
    json_object_foreach (converted, key, member) {
        json_auto_t *inner = value_to_template(member, schema_member(schema, key));
        if (json_is_null(inner))
            json_object_del(copy, key);
        else
            json_object_set(copy, key, inner);
    }
    return copy;
}
