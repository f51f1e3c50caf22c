#include "engine/observe/other_stacks.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/observe/target.h"
#include "engine/run/node.h"
#include "graph/manifest.h"

enum { DEEPEST_NESTING = 32 };

bool other_stacks_load(struct run *run, const char *name, json_t **ret, struct error *err)
{
    struct store *store = run->engine->store;
    return UNLOCKED(&run->scheduler, store->ops->load(store, name, ret, err));
}

bool other_stacks_list(struct run *run, json_t **ret, struct error *err)
{
    struct store *store = run->engine->store;
    return UNLOCKED(&run->scheduler, store->ops->list(store, ret, err));
}

bool other_stacks_may_read(struct run *run, const char *other)
{
    const struct engine *engine = run->engine;
    return !engine->may_read ||
           UNLOCKED(&run->scheduler, engine->may_read(engine->context, run->session->name, other));
}

bool other_stacks_is_alive(const json_t *entries)
{
    return json_is_true(json_at(entries, HEADER_ENTRY ".exists")) &&
           !json_at(entries, HEADER_ENTRY ".movedTo");
}

static bool read_outputs(struct run *run, const char *name, json_t **ret, struct error *err)
{
    json_auto_t *entries = NULL;
    if (!other_stacks_load(run, name, &entries, err))
        return false;
    const json_t *stored = json_at(entries, HEADER_ENTRY ".outputs");
    if (!other_stacks_is_alive(entries) || !stored) {
        error_format(err, ERROR_ABSENT, "stack %s has not been applied", name);
        return error_hint(err, "apply it first, or give both files together");
    }

    *ret = json_deep_copy(stored);
    const json_t *hidden = json_at(entries, HEADER_ENTRY ".secretOutputs");
    for (size_t i = 0; i < json_array_size(hidden); i++)
        if (json_is_string(json_array_get(hidden, i)))
            json_put(*ret, json_string_value(json_array_get(hidden, i)), NULL);
    return true;
}

bool other_stacks_read_stack(struct run *run, const json_t *reference, json_t **ret,
                             bool *is_provisional, struct error *err)
{
    AUTO_FREE char *name =
        stack_name_beside(run->session->name, json_text_at(reference, "metadata.namespace"),
                          json_text_at(reference, "metadata.name"));
    if (!other_stacks_may_read(run, name))
        return error_set(err, ERROR_DENIED, "this stack may not read stack %s", name);

    const struct report *planned = plan_of_stack(run->options->earlier, name);
    json_auto_t *outputs = planned ? json_share(planned->outputs) : NULL;
    if (!outputs && !read_outputs(run, name, &outputs, err))
        return false;

    json_auto_t *status = json_pack("{s:{s:O}}", "status", "outputs", outputs);
    json_strings_add(run->reads, name);
    *is_provisional = unknown_within(outputs);
    *ret = json_overlay(reference, status);
    return true;
}

static bool is_record_of(const json_t *entry, const json_t *reference, const char *status)
{
    return text_equal(json_text_at(entry, "status"), status) &&
           json_same(json_object_get(entry, "kind"), json_object_get(reference, "kind")) &&
           api_groups_are_same(json_text_at(entry, "apiVersion") ?: "",
                               json_text_at(reference, "apiVersion")) &&
           json_same(json_object_get(entry, "name"), json_at(reference, "metadata.name")) &&
           json_same(json_object_get(entry, "namespace"), json_at(reference, "metadata.namespace"));
}

/* A stack still reads what it has released, and so do other stacks. */
static const json_t *find_record(const json_t *entries, const json_t *reference)
{
    const json_t *released = NULL;
    const char *name;
    json_t *entry;
    json_object_foreach ((json_t *)entries, name, entry) {
        if (!text_starts_with(name, RECORD_ENTRY_PREFIX))
            continue;
        if (is_record_of(entry, reference, "current"))
            return entry;
        if (is_record_of(entry, reference, "released"))
            released = entry;
    }
    return released;
}

static bool read_view(struct run *run, const json_t *entry, json_t **ret, struct error *err)
{
    CLEANUP(record_free_at) struct record *record = NULL;
    CLEANUP(object_free_at) struct object *object = NULL;
    AUTO_TARGET target = {0};
    if (!record_from_json(entry, &record, err) || !target_of_record(run, record, &target, err) ||
        !target_read(run, &target.call, record, &object, err))
        return false;
    if (!object)
        return error_set(err, ERROR_ABSENT, "its %s \"%s\" is gone", record->kind, record->id);
    *ret = json_share(object->view);
    return true;
}

const struct change *other_stacks_find_planned(const struct run *run, const json_t *reference)
{
    AUTO_FREE char *prefix =
        stack_name_beside(run->session->name, json_text_at(reference, "metadata.namespace"), "");
    AUTO_FREE char *alias = manifest_alias(reference);
    return plan_find_node(run->options->earlier, prefix, alias);
}

bool other_stacks_find_object(struct run *run, const json_t *reference, json_t **ret,
                              struct error *err)
{
    AUTO_FREE char *prefix =
        stack_name_beside(run->session->name, json_text_at(reference, "metadata.namespace"), "");
    json_auto_t *names = NULL;
    if (!other_stacks_list(run, &names, err))
        return false;

    const char *owner = NULL;
    json_auto_t *match = NULL;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_auto_t *entries = NULL;
        if (!text_starts_with(name, prefix) || text_equal(name, run->session->name) ||
            !other_stacks_may_read(run, name))
            continue;
        if (!other_stacks_load(run, name, &entries, err))
            return false;
        const json_t *entry =
            other_stacks_is_alive(entries) ? find_record(entries, reference) : NULL;
        if (entry && owner)
            return error_set(err, ERROR_INVALID, "stacks %s and %s both have a %s named \"%s\"",
                             owner, name, json_text_at(reference, "kind"),
                             json_text_at(reference, "metadata.name"));
        if (entry) {
            owner = name;
            match = json_share(entry);
        }
    }
    if (!owner)
        return true;
    json_strings_add(run->reads, owner);
    AUTO_FREE char *label = object_label(json_at(match, "place"), json_text_at(match, "kind"),
                                         json_text_at(match, "id"));
    run_note_read_object(run, owner, label);
    return read_view(run, match, ret, err) || error_wrap(err, "stack %s", owner);
}

bool other_stacks_name_marked(struct run *run, const char *mark, char **ret, struct error *err)
{
    json_auto_t *names = NULL;
    if (!other_stacks_list(run, &names, err))
        return false;
    *ret = NULL;
    for (size_t i = 0; i < json_array_size(names) && !*ret; i++)
        if (mark_is_of(mark, json_string_value(json_array_get(names, i))))
            *ret = text_copy(json_string_value(json_array_get(names, i)));
    return true;
}

bool other_stacks_is_nested(struct run *run, const char *parent, const char *outer, bool *ret,
                            struct error *err)
{
    AUTO_FREE char *mark = parent ? text_copy(parent) : NULL;
    for (int depth = 0; mark && !mark_is_of(mark, outer) && depth < DEEPEST_NESTING; depth++) {
        AUTO_FREE char *name = NULL;
        json_auto_t *entries = NULL;
        if (!other_stacks_name_marked(run, mark, &name, err) ||
            (name && !other_stacks_load(run, name, &entries, err)))
            return false;
        slot_copy_text(&mark, json_text_at(entries, HEADER_ENTRY ".parent"));
    }
    *ret = mark_is_of(mark, outer);
    return true;
}
