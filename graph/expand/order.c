/* Orders a survey's members, loosening the cycles that can be and reporting the rest. */
#include "graph/dag.h"
#include "graph/expand/frame.h"
#include "graph/limits.h"

/* The vertices are the members, then a start and an end for each slot. An edge between two slots
 * goes from a start to an end, so that it is one edge however many members they have. */
static size_t start_of(const struct slot *slot)
{
    return slot->frame->expansion->members.count + 2 * slot->serial;
}

static size_t end_of(const struct slot *slot)
{
    return start_of(slot) + 1;
}

static size_t target_of(const struct member *from, const struct link *link)
{
    if (!link->member)
        return end_of(link->slot);
    /* What stands for any number of members is waited for as a whole. */
    size_t target = link->member->serial;
    for (const struct member *at = link->member; at && !member_is_inside(from, at->slot);
         at = at->slot->frame->owner)
        if (at->slot->is_open_ended)
            target = end_of(at->slot);
    return target;
}

static void add_slot_edges(const struct slot *slot, struct dag *dag)
{
    const struct frame *frame = slot->frame;
    dag_add(dag, end_of(slot), start_of(slot));
    if (slot->skipped_need)
        dag_add(dag, start_of(slot), end_of(slot->skipped_need));
    for (size_t i = 0; !slot->is_skipped_early && i < slot->node->need_count; i++)
        dag_add(dag, start_of(slot), end_of(&frame->slots[slot->node->needs[i].node]));
    for (size_t i = 0; slot->state == SLOT_DONE && i < slot->member_count; i++) {
        dag_add(dag, slot->members[i].serial, start_of(slot));
        dag_add(dag, end_of(slot), slot->members[i].serial);
    }
    if (frame->owner) {
        dag_add(dag, start_of(slot), frame->owner->serial);
        dag_add(dag, end_of(frame->owner->slot), end_of(slot));
    }
}

/* Links come first, so that a cycle is told starting from one. */
static struct dag dag_of(const struct expansion *survey)
{
    struct dag dag = {.vertex_count = survey->members.count + 2 * survey->slot_count};
    for (size_t i = 0; i < survey->members.count; i++) {
        const struct member *member = survey->members.items[i];
        for (size_t l = 0; l < member->link_count; l++)
            if (member->links[l].fate == LINK_KEPT)
                dag_add(&dag, i, target_of(member, &member->links[l]));
    }
    for (size_t f = 0; f < survey->frame_count; f++)
        for (size_t s = 0; s < survey->frames[f]->slot_count; s++)
            add_slot_edges(&survey->frames[f]->slots[s], &dag);
    return dag;
}

/* Takes out of every cycle the links that can be set later, and then, with `drops_guesses`, those
 * that were only likely. */
static void loosen_cycles(struct expansion *survey, bool drops_guesses)
{
    AUTO_DAG dag = dag_of(survey);
    AUTO_FREE size_t *components = dag_components(&dag);
    for (size_t i = 0; i < survey->members.count; i++) {
        struct member *member = survey->members.items[i];
        for (struct link *link = member->links; link && link < member->links + member->link_count;
             link++) {
            if (link->fate != LINK_KEPT || components[i] != components[target_of(member, link)])
                continue;
            if (link->may_be_late)
                link->fate = LINK_LATE;
            else if (link->is_guess && drops_guesses)
                link->fate = LINK_DROPPED;
        }
    }
}

struct cycle_report {
    const struct expansion *survey;
    struct diagnostics *diagnostics;
};

static const struct slot *slot_at(const struct expansion *survey, size_t vertex)
{
    size_t serial = (vertex - survey->members.count) / 2;
    size_t frame = 0;
    while (serial >= survey->frames[frame]->slot_count)
        serial -= survey->frames[frame++]->slot_count;
    return &survey->frames[frame]->slots[serial];
}

static json_t *keys_along(const struct expansion *survey, const size_t *vertices, size_t count)
{
    json_t *keys = json_array();
    const struct slot *previous = NULL;
    for (size_t i = 0; i + 1 < count; i++) {
        const struct member *member =
            vertices[i] < survey->members.count ? survey->members.items[vertices[i]] : NULL;
        const struct slot *slot = member ? member->slot : slot_at(survey, vertices[i]);
        bool is_last_step_home = !member && i + 2 == count;
        bool follows_member = i && vertices[i - 1] < survey->members.count;
        if (!is_last_step_home && (slot != previous || (member && follows_member)))
            json_array_append_new(keys, json_string(member ? member->key : slot->key));
        previous = slot;
    }
    json_array_append(keys, json_array_get(keys, 0));
    return keys;
}

static void report_cycle(void *context, const size_t *vertices, size_t count)
{
    const struct cycle_report *cycle = context;
    const struct member *first = cycle->survey->members.items[vertices[0]];
    const struct link *link = first->links;
    while (link->fate != LINK_KEPT || target_of(first, link) != vertices[1])
        link++;

    json_auto_t *keys = keys_along(cycle->survey, vertices, count);
    AUTO_FREE char *path = cycle_text(keys);
    struct error err;
    error_format(&err, ERROR_INVALID, "dependency cycle: %s", path);
    error_format_hint(&err, "%s waits for %s because of its %s", first->key,
                      link->member ? link->member->key : link->slot->key, link->path);
    error_place(&err, origin_locate(first->slot->node->body.origin, link->path));
    report((struct reporter){cycle->diagnostics, {0}, first->key}, "", &err);
}

static bool try_order(struct expansion *survey)
{
    AUTO_DAG dag = dag_of(survey);
    AUTO_FREE size_t *order = dag_order(&dag);
    if (!order)
        return false;
    size_t count = 0;
    survey->order = memory_allocate(survey->members.count + 1, sizeof *survey->order);
    for (size_t i = 0; i < dag.vertex_count; i++)
        if (order[i] < survey->members.count)
            survey->order[count++] = order[i];
    return true;
}

void survey_order_members(struct expansion *survey, struct diagnostics *diagnostics)
{
    if (try_order(survey))
        return;
    loosen_cycles(survey, false);
    loosen_cycles(survey, true);
    if (try_order(survey))
        return;
    AUTO_DAG dag = dag_of(survey);
    dag_find_cycles(&dag, LIMIT_ERRORS, report_cycle, &(struct cycle_report){survey, diagnostics});
}
