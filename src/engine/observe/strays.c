#include "engine/observe/strays.h"

#include "base/json.h"
#include "base/text.h"
#include "engine/decide/consent.h"
#include "engine/observe/target.h"
#include "resource/marks.h"

enum { NEW_FOR_MS = 24 * 60 * 60 * 1000 };

static void report_strays_like(struct run *run, const struct call *call)
{
    AUTO_FREE char *stack = mark_value(run->session->name);
    json_auto_t *marks = json_pack("{s:s}", MARK_STACK, stack);
    AUTO_OBJECTS found = {0};
    struct error err;
    if (!target_find(run, call, &(struct query){.marks = marks}, &found, &err))
        run_warn(run, NULL, "could not look for other %s objects of this stack: %s",
                 call->kind->name, err.message);

    for (size_t i = 0; i < found.count; i++) {
        const struct object *object = found.items[i];
        if (object->state == OBJECT_DELETING || object_mark(object, MARK_RETAINED) ||
            state_by_id(&run->state, call->kind, call->place, object->id))
            continue;
        const char *node = object_mark(object, MARK_NODE);
        if (node && state_of_node(&run->state, node, RECORD_CURRENT))
            run_warn(run, node,
                     "%s \"%s\" has this node's ownership tags too, from a run with other state; "
                     "it may be "
                     "a duplicate, and is left alone",
                     call->kind->name, object->id);
        else
            run_warn(
                run, NULL,
                "%s \"%s\" has this stack's ownership tags but matches no node; it is left alone",
                call->kind->name, object->id);
    }
}

/* Nothing stops two runs with separate states from each making an object that has no natural key.
 * Where the search is dear, it is made only while the object is new. */
static bool may_have_duplicate(const struct node_task *node)
{
    const struct run *run = node->task.run;
    const struct record *record = state_of_node(&run->state, node->item->key, RECORD_CURRENT);
    return record && record->was_ready && !record->key && !record->read_only &&
           !node->prepared.call.kind->token_life_ms && node->task.change->action < ACTION_ADOPT &&
           ((node->prepared.call.kind->traits & KIND_FINDS_MARKS_AT_ONCE) ||
            run_now(run) < record->since + NEW_FOR_MS);
}

void strays_refuse_untraceable(struct walk *walk)
{
    const struct run *run = walk->run;
    for (size_t i = 0; walk->has_met_namesake && i < walk->node_count; i++) {
        struct node_task *node = walk->nodes[i];
        if (node->task.change->action != ACTION_CREATE || node->task.change->reason != REASON_NEW ||
            !node_is_untraceable(node) || node_may_replace(node, NULL) ||
            node_depends_on_renewed(node))
            continue;
        struct error err;
        error_format(&err, ERROR_REFUSED,
                     "the stack has run before with other state, and its %s cannot be looked for, "
                     "so a new one may be a duplicate",
                     node->prepared.call.kind->name);
        error_format_hint(
            &err,
            "name the old one in " ANNOTATION_PREFIX "adoption-fields, or make another with %s",
            consent_advice(CONSENT_REPLACE, run->options->consent_means, node->item->key).text);
        task_end(&node->task, TASK_FAILED, &err);
    }
}

void strays_report(struct walk *walk)
{
    /* Most passes only wait, and would ask again and again. */
    bool is_midway = text_equal(json_text_at(walk->run->state.header, "state"), "waiting");
    if (!walk->has_met_namesake && (is_midway || walk->run->has_released))
        return;
    json_auto_t *searched = json_array();
    for (size_t i = 0; i < walk->node_count; i++) {
        const struct node_task *node = walk->nodes[i];
        if (node->item->type != ITEM_OBJECT || node->prepared.is_blind || !node->prepared.is_done ||
            (node->prepared.call.kind->traits & KIND_UNMARKABLE) ||
            !(walk->has_met_namesake || may_have_duplicate(node)))
            continue;
        AUTO_FREE char *place = json_canonical(node->prepared.place);
        AUTO_FREE char *label = text_format("%s %s %s", node->prepared.call.kind->api_version,
                                            node->prepared.call.kind->name, place);
        if (!json_strings_have(searched, label))
            report_strays_like(walk->run, &node->prepared.call);
        json_strings_add(searched, label);
    }
}
