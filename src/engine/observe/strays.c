#include "engine/observe/strays.h"

#include "base/json.h"
#include "base/text.h"
#include "resource/marks.h"

static void report_strays_like(struct run *run, const struct call *call)
{
    AUTO_FREE char *stack = mark_value(run->session->name);
    json_auto_t *marks = json_pack("{s:s}", MARK_STACK, stack);
    AUTO_OBJECTS found = {0};
    struct error err;
    if (!UNLOCKED(&run->scheduler,
                  call->driver->ops->find(call, &(struct query){.marks = marks}, &found, &err)))
        run_warn(run, NULL, "could not look for other %s objects of this stack: %s",
                 call->kind->name, err.message);

    for (size_t i = 0; i < found.count; i++) {
        const struct object *object = found.items[i];
        if (object->state != OBJECT_DELETING && !object_mark(object, MARK_RETAINED) &&
            !state_by_id(&run->state, call->kind, call->place, object->id))
            run_warn(run, NULL,
                     "%s \"%s\" has this stack's marks but matches no node; it is left alone",
                     call->kind->name, object->id);
    }
}

void strays_report(struct walk *walk)
{
    if (!walk->has_met_namesake)
        return;
    json_auto_t *searched = json_array();
    for (size_t i = 0; i < walk->node_count; i++) {
        const struct node_task *node = walk->nodes[i];
        if (node->item->type != ITEM_OBJECT || node->prepared.is_blind || !node->prepared.is_done ||
            (node->prepared.call.kind->traits & KIND_UNMARKABLE))
            continue;
        AUTO_FREE char *place = json_canonical(node->prepared.place);
        AUTO_FREE char *label = text_format("%s %s %s", node->prepared.call.kind->api_version,
                                            node->prepared.call.kind->name, place);
        if (!json_strings_have(searched, label))
            report_strays_like(walk->run, &node->prepared.call);
        json_strings_add(searched, label);
    }
}
