/* Judges writes by a plan as a reviewer sees it, in JSON, and not by the engine's own approval. */
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "tests/unit/support/world_parts.h"

/* The change that has one of `actions`, and `value` under `key`. */
static const json_t *find_change(const struct world *world, const char *actions, const char *key,
                                 const char *value)
{
    for (size_t i = 0; i < json_array_size(world->shown); i++) {
        const json_t *change = json_array_get(world->shown, i);
        if (text_is_one_of(json_text_at(change, "action"), actions) &&
            text_equal(json_text_at(change, key), value))
            return change;
    }
    return NULL;
}

static void expect(struct world *world, bool was_shown, const char *verb, const char *subject)
{
    if (world->shown && !was_shown)
        world_complain(world, "the plan did not show the %s of %s", verb, subject);
}

/* An object whose create was cut short may have no id in the plan. */
static bool shows_delete(const struct world *world, const struct thing *thing)
{
    return find_change(world, "delete", "id", thing->id) ||
           find_change(world, "replace", "oldID", thing->id) ||
           (thing->creator != NOBODY && find_change(world, "delete", "id", NULL));
}

static bool shows_paths(const json_t *change, const json_t *paths)
{
    json_auto_t *shown = json_array();
    const json_t *fields = json_at(change, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        if (json_at(json_array_get(fields, i), "unknown"))
            return true;
        json_array_append(shown, json_at(json_array_get(fields, i), "path"));
    }
    bool has_all = true;
    for (size_t i = 0; i < json_array_size(paths); i++)
        has_all &= json_strings_have(shown, json_string_value(json_array_get(paths, i)));
    return change &&
           (has_all || text_is_one_of(json_text_at(change, "reason"), "unknown unfinished"));
}

void check_create_was_shown(struct world *world, const json_t *marks)
{
    const char *node = json_text_at(marks, MARK_NODE);
    expect(world, find_change(world, "create replace", "node", node), "create", node);
}

void check_update_was_shown(struct world *world, const struct thing *thing,
                            const struct update *update)
{
    const char *node = json_text_at(update->marks, MARK_NODE);
    expect(world,
           find_change(world, "create replace", "node", node) || shows_delete(world, thing) ||
               shows_paths(find_change(world, "update adopt move", "node", node), update->paths),
           "update", thing->id);
}

void check_mark_was_shown(struct world *world, const struct thing *thing, const json_t *marks)
{
    if (json_at(marks, MARK_RETAINED)) {
        expect(world, find_change(world, "retain", "id", thing->id), "retention", thing->id);
        return;
    }
    const char *takings = world->has_stacks ? "adopt replace move" : "adopt replace";
    const char *holder = json_text_at(thing->marks, MARK_HOLDER);
    bool is_taken =
        holder ? !text_equal(holder, json_text_at(marks, MARK_HOLDER)) : thing->creator == NOBODY;
    expect(world,
           find_change(world, is_taken ? takings : "update move adopt create replace", "node",
                       json_text_at(marks, MARK_NODE)),
           is_taken ? "adoption" : "marking", thing->id);
}

void check_delete_was_shown(struct world *world, const struct thing *thing)
{
    expect(world, shows_delete(world, thing), "delete", thing->id);
}
