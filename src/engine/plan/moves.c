#include "engine/plan/moves.h"

#include "base/json.h"
#include "base/text.h"

/* {object: name of the stack that lets it go}. A replacement lets go of the old object. */
static json_t *leaving_objects(const struct plan *plan)
{
    json_t *leaving = json_object();
    for (size_t i = 0; i < plan->count; i++)
        for (size_t j = 0; plan->stacks[i] && j < plan->stacks[i]->change_count; j++) {
            const struct change *change = plan->stacks[i]->changes[j];
            if (change->object &&
                (change->action == ACTION_DELETE || change->action == ACTION_RETAIN ||
                 change->reason == REASON_MOVED))
                json_object_set_new(leaving, change->object, json_string(plan->stacks[i]->name));
        }
    return leaving;
}

bool moves_find(json_t *moves, const struct plan *plan)
{
    json_auto_t *leaving = leaving_objects(plan);
    size_t known = json_object_size(moves);
    for (size_t i = 0; i < plan->count; i++)
        for (size_t j = 0; plan->stacks[i] && j < plan->stacks[i]->change_count; j++) {
            const char *object = plan->stacks[i]->changes[j]->found;
            const char *from = object ? json_string_value(json_object_get(leaving, object)) : NULL;
            if (from && !text_equal(from, plan->stacks[i]->name) && !json_object_get(moves, object))
                json_object_set_new(
                    moves, object,
                    json_pack("{ss, ss}", "from", from, "to", plan->stacks[i]->name));
        }
    return json_object_size(moves) > known;
}

const char *move_destination(const json_t *moves, const char *object, const char *stack)
{
    const json_t *move = object ? json_object_get(moves, object) : NULL;
    return text_equal(json_text_at(move, "from"), stack) ? json_text_at(move, "to") : NULL;
}

const char *move_origin(const json_t *moves, const char *object, const char *stack)
{
    const json_t *move = object ? json_object_get(moves, object) : NULL;
    return text_equal(json_text_at(move, "to"), stack) ? json_text_at(move, "from") : NULL;
}
