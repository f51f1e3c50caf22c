/* Fn::ForEach, of AWS::LanguageExtensions, which is written out before anything else is read. */
#include "graph/cloudformation/internal.h"
#include "graph/limits.h"

#include <ctype.h>
#include <string.h>

#define LOOP "Fn::ForEach::"

enum { BYTES_PER_VALUE = 256 }; /* a copy, with its key and its place in a map */

/* ${NAME} becomes the item, and &{NAME} its letters and digits. */
static char *put_in_text(const char *text, const char *name, const char *item)
{
    AUTO_BUFFER out = {0};
    size_t length = strlen(name);
    for (const char *at = text; *at; at++) {
        if (!strchr("$&", *at) || at[1] != '{' || strncmp(at + 2, name, length) != 0 ||
            at[2 + length] != '}') {
            buffer_add_char(&out, *at);
            continue;
        }
        for (const char *letter = item; *letter; letter++)
            if (*at == '$' || isalnum((unsigned char)*letter))
                buffer_add_char(&out, *letter);
        at += 2 + length;
    }
    return buffer_take(&out);
}

static json_t *put_in(struct conversion *conversion, const json_t *value, const char *name,
                      const char *item, bool is_in_sub)
{
    conversion->work += BYTES_PER_VALUE + json_string_length(value);
    if (json_object_size(value) == 1 && text_equal(json_text_at(value, "Ref"), name))
        return json_string(item);
    if (json_is_string(value) && is_in_sub) {
        AUTO_FREE char *text = put_in_text(json_string_value(value), name, item);
        return json_string(text);
    }
    json_t *copy = json_is_array(value)    ? json_array()
                   : json_is_object(value) ? json_object()
                                           : json_share(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(
            copy, put_in(conversion, json_array_get(value, i), name, item, is_in_sub && !i));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        AUTO_FREE char *own_key = put_in_text(key, name, item);
        json_object_set_new(copy, own_key,
                            put_in(conversion, member, name, item, text_equal(key, "Fn::Sub")));
    }
    return copy;
}

static json_t *expand(struct template_stack *stack, struct written written);

static void add_members(struct template_stack *stack, struct written where, const json_t *members,
                        json_t *into)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)members, key, member) {
        if (json_object_get(into, key))
            complain(stack, where, NULL, "a loop gives the key %s a second time", key);
        json_object_set(into, key, member);
    }
}

static void run_loop(struct template_stack *stack, struct written loop, json_t *into)
{
    const char *name = json_string_value(json_array_get(loop.value, 0));
    struct written body = written_element(loop, 2);
    if (!name || !json_is_object(body.value)) {
        complain(stack, loop, NULL, "Fn::ForEach takes a name, a list and a mapping");
        return;
    }
    json_auto_t *items = evaluate_now(stack, written_element(loop, 1)) ?: json_pack("[s]", "Item");
    if (!json_is_array(items))
        complain(stack, written_element(loop, 1), NULL, "expected a list here");
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (stack->conversion->work > LIMIT_RENDERED_BYTES) {
            json_decref(evaluate(stack, loop));
            return;
        }
        json_auto_t *item = value_as_text(json_array_get(items, i));
        json_auto_t *filled =
            put_in(stack->conversion, body.value, name, json_string_value(item) ?: "", false);
        json_auto_t *expanded = expand(stack, (struct written){filled, body.origin});
        add_members(stack, loop, expanded, into);
    }
}

static json_t *expand(struct template_stack *stack, struct written written)
{
    json_t *copy = json_is_array(written.value)    ? json_array()
                   : json_is_object(written.value) ? json_object()
                                                   : json_share(written.value);
    for (size_t i = 0; i < json_array_size(written.value); i++)
        json_array_append_new(copy, expand(stack, written_element(written, i)));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)written.value, key, member) {
        json_auto_t *plain =
            text_starts_with(key, LOOP)
                ? NULL
                : json_pack("{so}", key, expand(stack, written_member(written, key)));
        if (plain)
            add_members(stack, written, plain, copy);
        else
            run_loop(stack, written_member(written, key), copy);
    }
    return copy;
}

void expand_loops(struct template_stack *stack)
{
    if (!strstr(stack->file->text, LOOP))
        return;
    json_t *expanded = expand(stack, (struct written){stack->template, stack->origin});
    json_decref(stack->template);
    stack->template = expanded;
}
