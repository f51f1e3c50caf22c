#include "aws/driver/binding.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

bool bindings_next(struct bindings *bindings)
{
    if (!words_next(&bindings->words))
        return false;
    char *equals = strchr(bindings->words.word, '=');
    if (equals)
        *equals = '\0';
    bindings->target = bindings->words.word;
    bindings->source = equals ? equals + 1 : bindings->target;
    return true;
}

static bool is_constant(const char *source)
{
    return isdigit((unsigned char)*source) || text_is_one_of(source, "true false {}");
}

bool source_is_path(const char *source)
{
    return *source != '$' && *source != '\'' && !is_constant(source);
}

char *source_field(const char *source)
{
    AUTO_BUFFER field = {0};
    while (*source) {
        size_t length = strcspn(source, "[");
        buffer_add(&field, source, length);
        source += length;
        source += strcspn(source, ".");
    }
    return buffer_take(&field);
}

static json_t *select_path(const json_t *from, const char *path)
{
    const char *each = strstr(path, "[]");
    if (!each)
        return json_share(text_equal(path, ".") ? from : json_at(from, path));

    AUTO_FREE char *list_path = text_copy_part(path, (size_t)(each - path));
    const json_t *list = json_at(from, list_path);
    if (!json_is_array(list))
        return NULL;

    const char *rest = each + strlen("[]");
    json_t *selected = json_array();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_auto_t *value = select_path(json_array_get(list, i), rest);
        if (value && strstr(rest, "[]"))
            json_array_extend(selected, value);
        else if (value)
            json_array_append(selected, value);
    }
    return selected;
}

static json_t *fill_text(const char *text, const json_t *from, const json_t *variables)
{
    AUTO_BUFFER filled = {0};
    for (; *text && *text != '\''; text++) {
        if (*text != '{') {
            buffer_add_char(&filled, *text);
            continue;
        }
        AUTO_FREE char *source = text_copy_part(text + 1, strcspn(text + 1, "}"));
        json_auto_t *value = source_value(source, from, variables);
        if (!value || unknown_source(value))
            return TAKE(value);
        AUTO_FREE char *other = json_is_string(value) ? NULL : json_canonical(value);
        buffer_add_text(&filled, other ? other : json_string_value(value));
        text += strlen(source) + 1;
    }
    return json_string(buffer_text(&filled));
}

json_t *source_value(const char *source, const json_t *from, const json_t *variables)
{
    if (*source == '\'')
        return fill_text(source + 1, from, variables);
    if (is_constant(source))
        return json_loads(source, JSON_DECODE_ANY, NULL);
    json_t *value = *source == '$' ? select_path(variables, source + 1) : select_path(from, source);
    return json_is_null(value) ? NULL : value;
}

/* Gives `container`, or a new one if that is NULL, with a copy of `value` at `target`. */
static json_t *with_value(json_t *container, const char *target, const json_t *value)
{
    target += *target == '.';
    if (!*target)
        return json_deep_copy(value);

    if (*target == '[') {
        json_t *list = json_is_array(container) ? json_incref(container) : json_array();
        size_t index = strtoul(target + 1, NULL, 10);
        while (json_array_size(list) <= index)
            json_array_append_new(list, json_null());
        const char *rest = target + strcspn(target, "]") + 1;
        json_array_set_new(list, index, with_value(json_array_get(list, index), rest, value));
        return list;
    }
    json_t *object = json_is_object(container) ? json_incref(container) : json_object();
    size_t length = strcspn(target, ".[");
    json_t *member = json_object_getn(object, target, length);
    json_object_setn_new(object, target, length, with_value(member, target + length, value));
    return object;
}

bool binding_apply(const struct bindings *binding, const json_t *from, const json_t *variables,
                   json_t *into)
{
    json_auto_t *value = source_value(binding->source, from, variables);
    if (!value)
        return false;
    json_auto_t *result = with_value(into, binding->target, value);
    if (result != into)
        json_object_update(into, result);
    return true;
}

void bindings_apply(const char *bindings, const json_t *from, const json_t *variables, json_t *into)
{
    for (struct bindings each = {.words.rest = bindings}; bindings_next(&each);)
        binding_apply(&each, from, variables, into);
}
