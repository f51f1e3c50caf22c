#include "cli/renames.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "deploy/revisions.h"

/* Each takes a read of the store, so only those with the likest names are looked at. */
enum { MOST_SUSPECTS = 24 };

static size_t shared_length(const char *left, const char *right)
{
    size_t length = 0;
    while (left[length] && left[length] == right[length])
        length++;
    return length;
}

/* The stored stacks that differ from `name` in their last part alone, likest first. */
static json_t *suspects_for(const json_t *names, const struct inputs *inputs, const char *name)
{
    size_t prefix = (size_t)(strrchr(name, '/') - name) + 1;
    json_t *suspects = json_array();
    for (size_t length = strlen(name); length >= prefix; length--)
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *other = json_string_value(json_array_get(names, i));
            if (shared_length(name, other) == length && !strchr(other + prefix, '/') &&
                json_array_size(suspects) < MOST_SUSPECTS && !inputs_find_stack(inputs, other))
                json_strings_add(suspects, other);
        }
    return suspects;
}

static const char *without_dot(const char *path)
{
    return text_starts_with(path, "./") ? path + 2 : path;
}

/* A revision of the first release does not name its file. */
static bool has_same_nodes(const json_t *revision, const struct stack *stack)
{
    json_auto_t *snapshot = revision_snapshot(revision);
    const json_t *nodes = json_at(stack->document, "spec.resources");
    size_t index;
    json_t *document;
    json_array_foreach (json_object_get(snapshot, "documents"), index, document)
        if (nodes && json_equal(nodes, json_at(document, "spec.resources")))
            return true;
    return false;
}

/* Its newest revision, or {} if it is not alive or cannot be read. */
static const json_t *last_apply(struct services *services, json_t *known, const char *name)
{
    AUTO_SESSION *session = NULL;
    struct error unreadable;
    if (!json_object_get(known, name)) {
        bool is_alive = session_open(&services->engine, name, NULL, &session, &unreadable) &&
                        session_exists(session);
        json_object_set_new(
            known, name, json_share(is_alive ? revision_newest(session) : NULL) ?: json_object());
    }
    return json_object_get(known, name);
}

void renames_notice(struct services *services, const struct inputs *inputs,
                    const struct deployment *deployment)
{
    struct store *store = services->engine.store;
    json_auto_t *names = NULL, *known = json_object();
    for (size_t i = 0; i < deployment->plan.count; i++) {
        const struct stack *stack = deployment->stacks[i].stack;
        struct error unlisted;
        /* With --name, one file is meant to make several stacks. */
        if (session_is_stored(deployment->stacks[i].session) || !stack->where.file ||
            json_at(inputs->naming, "name"))
            continue;
        if ((!names && !store->ops->list(store, &names, &unlisted)) ||
            json_object_size(known) >= MOST_SUSPECTS)
            return;
        json_auto_t *suspects = suspects_for(names, inputs, stack->name);
        for (size_t j = 0; j < json_array_size(suspects); j++) {
            const char *old = json_string_value(json_array_get(suspects, j));
            const json_t *revision = last_apply(services, known, old);
            const char *file = json_text_at(revision, "file");
            if (file ? text_equal(without_dot(file), without_dot(stack->where.file)) && *file != '('
                     : has_same_nodes(revision, stack))
                invocation_warn(services->invocation,
                                "%s is new, and %s is no longer in %s. If it was renamed, keep its "
                                "objects with: stackctl state mv %s %s",
                                stack->name, old, stack->where.file, old, stack->name);
        }
    }
}
