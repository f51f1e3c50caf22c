#include "engine/plan/moves.h"

#include "base/json.h"
#include "base/text.h"
#include "resource/marks.h"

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

static void add_move(json_t *moves, const char *object, const char *from, const char *to)
{
    if (from && to && !text_equal(from, to) && !json_object_get(moves, object))
        json_object_set_new(moves, object, json_pack("{ss, ss}", "from", from, "to", to));
}

/* A move that was cut short may have reached the second stack only. The first one then finds
 * another holder on an object that it is letting go, which is no handover. */
static const char *stack_that_took(const struct plan *plan, const struct change *released)
{
    for (size_t i = 0; released->taken_by && i < plan->count; i++) {
        const struct report *report = plan->stacks[i];
        if (!report || !mark_is_of(released->taken_by, report->name))
            continue;
        for (size_t j = 0; j < report->change_count; j++)
            if (text_equal(report->changes[j]->kind, released->kind) &&
                text_equal(report->changes[j]->id, released->id))
                return report->name;
    }
    return NULL;
}

bool moves_find(json_t *moves, const struct plan *plan)
{
    json_auto_t *leaving = leaving_objects(plan);
    size_t known = json_object_size(moves);
    for (size_t i = 0; i < plan->count; i++)
        for (size_t j = 0; plan->stacks[i] && j < plan->stacks[i]->change_count; j++) {
            const struct change *change = plan->stacks[i]->changes[j];
            const char *stack = plan->stacks[i]->name;
            if (change->found)
                add_move(moves, change->found,
                         json_string_value(json_object_get(leaving, change->found)), stack);
            add_move(moves, change->object, stack, stack_that_took(plan, change));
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
