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
    for (size_t i = 0; i < walk->job_count; i++) {
        const struct job *job = walk->jobs[i];
        if (job->item->type != ITEM_OBJECT || job->is_blind || !job->is_prepared ||
            (job->call.kind->traits & KIND_UNMARKABLE))
            continue;
        AUTO_FREE char *place = json_canonical(job->place);
        AUTO_FREE char *label =
            text_format("%s %s %s", job->call.kind->api_version, job->call.kind->name, place);
        if (!json_strings_have(searched, label))
            report_strays_like(walk->run, &job->call);
        json_strings_add(searched, label);
    }
}
