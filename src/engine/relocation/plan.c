/* Which records a relocation concerns, and whether it can be done. */
#include <string.h>

#include "base/digest.h"
#include "base/json.h"
#include "base/slot.h"
#include "base/text.h"
#include "engine/execute/gate.h"
#include "engine/observe/readers.h"
#include "engine/relocation/parts.h"
#include "engine/run/conclude.h"
#include "engine/run/session_parts.h"
#include "graph/expansion.h"
#include "resource/marks.h"

enum { TOKEN_DIGITS = 32 };

struct look {
    struct task task;
    const struct relocation *relocation;
    const struct state *destination; /* NULL when letting go */
    struct record *record;
};

char *relocation_node_for(const struct relocation *relocation, const struct record *record)
{
    const char *from;
    json_t *to;
    json_object_foreach ((json_t *)relocation->nodes, from, to)
        if (item_key_is_within(record->node, from))
            return text_format("%s%s", json_string_value(to), record->node + strlen(from));
    return relocation->nodes ? NULL : text_copy(record->node);
}

struct record_list relocation_records(const struct relocation *relocation,
                                      const struct state *source)
{
    struct record_list records = {0};
    for (size_t i = 0; i < source->records.count; i++) {
        AUTO_FREE char *node = relocation_node_for(relocation, source->records.items[i]);
        if (node && source->records.items[i]->status != RECORD_GONE)
            record_list_add(&records, source->records.items[i]);
    }
    return records;
}

char *relocation_token(const char *token, const char *holder)
{
    AUTO_FREE char *seed = text_format("%s %s", token, holder);
    AUTO_FREE char *hash = digest_sha256_hex(seed, strlen(seed));
    return text_copy_part(hash, TOKEN_DIGITS);
}

void relocation_describe(const struct relocation *relocation, struct task *task,
                         const struct record *record)
{
    AUTO_FREE char *node = relocation_node_for(relocation, record);
    bool is_renamed = !text_equal(node, record->node);
    AUTO_FREE char *detail =
        relocation->to
            ? text_format("to %s%s%sstack %s; the object stays", is_renamed ? "node " : "",
                          is_renamed ? node : "", is_renamed ? " of " : "", relocation->to->name)
            : text_format("the object stays, %s stackctl's tags",
                          relocation->keeps_marks ? "with" : "without");
    task_describe(task, relocation->to ? ACTION_MOVE : ACTION_RELEASE, REASON_ASKED, detail);
    task_set_object(task, record);
    slot_copy_text(&task->change->id, record->id);
}

bool relocation_is_foreign(const struct target *target, const struct object *object,
                           const char *source, const char *destination)
{
    const char *holder = object_mark(object, MARK_HOLDER);
    return holder && !(target->call.kind->traits & KIND_UNMARKABLE) &&
           !text_equal(holder, source) && !text_equal(holder, destination);
}

static bool check_is_at_rest(const struct look *look, struct error *err)
{
    const struct record *record = look->record;
    bool is_superseded = record->status == RECORD_SUPERSEDED && look->destination;
    if (!record_is_intent(record) && !is_superseded && !record->is_deleting &&
        (!record->operation.handle || record->operation.is_for_marks))
        return true;
    error_format(err, ERROR_REFUSED, "an earlier run has left its %s unfinished", record->kind);
    return error_hint(err, "apply stack %s first", look->task.run->session->name);
}

static bool check_has_room(const struct look *look, struct error *err)
{
    AUTO_FREE char *node = relocation_node_for(look->relocation, look->record);
    AUTO_FREE char *own = relocation_token(look->record->token, state_holder(look->destination));
    AUTO_FREE char *label = record_label(look->record);
    for (size_t i = 0; i < look->destination->records.count; i++) {
        const struct record *other = look->destination->records.items[i];
        AUTO_FREE char *other_label = record_label(other);
        bool is_rival = text_equal(other->node, node) && record_is_held(other) &&
                        (record_is_held(look->record) || look->record->is_moving);
        if (text_equal(other->token, own) || !(is_rival || text_equal(label, other_label)))
            continue;
        error_format(err, ERROR_REFUSED, "stack %s has %s \"%s\" as node %s already",
                     look->relocation->to->name, other->kind, other->id ?: "", other->node);
        return is_rival
                   ? error_hint(err, "give it another id there, as in %s=NEW", look->record->node)
                   : error_hint(err, "remove that record first, with state forget --keep-tags");
    }
    return true;
}

static bool look_at(struct task *task, struct error *err)
{
    const struct look *look = (struct look *)task;
    const struct record *record = look->record;
    relocation_describe(look->relocation, task, record);
    if (look->relocation->keeps_marks)
        return gate_check_record(task, record, err);
    AUTO_TARGET target = {0};
    CLEANUP(object_free_at) struct object *object = NULL;
    if (!check_is_at_rest(look, err) || (look->destination && !check_has_room(look, err)))
        return false;
    if (!target_of_record(task->run, record, &target, err) ||
        !target_read(task->run, &target.call, record, &object, err))
        return look->destination || err->hint[0]
                   ? false
                   : error_hint(err, "if it cannot be reached, add --keep-tags");
    bool is_taken =
        object && record->status != RECORD_RELEASED &&
        relocation_is_foreign(&target, object, state_holder(&task->run->state),
                              look->destination ? state_holder(look->destination) : NULL);
    if (is_taken && look->destination && record_is_held(record)) {
        error_format(err, ERROR_REFUSED, "%s \"%s\" has another owner now", record->kind,
                     record->id);
        return error_hint(err, "apply stack %s first, or forget the node",
                          task->run->session->name);
    }
    if (!object || is_taken)
        task_describe(task, task->change->action, REASON_ASKED,
                      object ? "only its record, as another owner has it"
                             : "only its record, as it is gone");
    return gate_check_record(task, record, err);
}

static void warn_of_what_stays(struct run *run, const struct record_list *leaving)
{
    for (size_t i = 0; i < leaving->count; i++) {
        json_auto_t *nodes = json_array();
        for (size_t j = 0; j < record_dependency_count(leaving->items[i]); j++) {
            const struct record *used =
                state_by_token(&run->state, record_dependency(leaving->items[i], j));
            if (used && record_is_held(used) && !record_list_has(leaving, used))
                json_strings_add(nodes, used->node);
        }
        AUTO_FREE char *listed = json_strings_join(nodes, ", ");
        if (*listed)
            run_warn(run, leaving->items[i]->node,
                     "it depends on %.300s, which the stack keeps and may delete", listed);
    }
}

/* No later apply would record that a retained object needs something of another stack. */
static bool check_retained_stay_whole(const struct state *state, const struct record_list *leaving,
                                      struct error *err)
{
    for (size_t i = 0; i < state->records.count; i++) {
        const struct record *kept = state->records.items[i];
        for (size_t j = 0; kept->status == RECORD_RETAINED && !kept->is_moving &&
                           j < record_dependency_count(kept);
             j++) {
            const struct record *used = state_by_token(state, record_dependency(kept, j));
            if (!used || record_list_has(leaving, kept) == record_list_has(leaving, used))
                continue;
            error_format(err, ERROR_REFUSED, "the retained %s \"%s\" of node %s depends on node %s",
                         kept->kind, kept->id, kept->node, used->node);
            return error_hint(err, "move both, or first let go of %s with state forget",
                              kept->node);
        }
    }
    return true;
}

static void warn_of_readers(struct run *run)
{
    struct error err;
    if (!readers_find(run, &err))
        run_halt(run, &err);
    const char *name;
    json_t *labels;
    json_object_foreach (run->readers, name, labels)
        if (json_strings_have(labels, READS_WHOLE_STACK))
            run_warn(run, NULL,
                     "stack %s reads this one by its old name; change that, and apply it", name);
}

/* Checked before anything is written, as the other stack's own guard would stop the move halfway.
 */
static bool check_homes_agree(const struct state *source, const struct state *destination,
                              struct error *err)
{
    const char *driver;
    json_t *home;
    json_object_foreach (json_at(destination->header, "homes"), driver, home) {
        const json_t *own = json_object_get(json_at(source->header, "homes"), driver);
        if (own && destination->records.count && !json_same(own, home))
            return error_set(err, ERROR_REFUSED, "it lives in another account, region or cluster");
    }
    return true;
}

struct report *engine_plan_relocation(const struct relocation *relocation,
                                      const struct run_options *options)
{
    static const struct task_ops ops = {.attempt = look_at};
    AUTO_RUN run;
    run_init(&run, relocation->from, options, NULL);
    CLEANUP(state_release) struct state destination = {0};
    struct error err;
    if (relocation->to && !state_load(&destination, relocation->to->entries, &err))
        run_halt(&run, &err);
    AUTO_RECORDS leaving = relocation_records(relocation, &run.state);
    if (relocation->to && !check_retained_stay_whole(&run.state, &leaving, &err))
        run_halt(&run, &err);
    for (size_t i = 0; i < leaving.count && !run.scheduler.is_halted; i++) {
        struct look *look = NEW(struct look);
        *look = (struct look){.relocation = relocation,
                              .destination = relocation->to ? &destination : NULL,
                              .record = leaving.items[i]};
        task_init(&look->task, &run, &ops, look->record->node, look->record->api_version,
                  look->record->kind);
        task_start(&look->task);
    }
    scheduler_run(&run.scheduler);
    if (!relocation->to)
        warn_of_what_stays(&run, &leaving);
    else if (!relocation->nodes)
        warn_of_readers(&run);
    if (relocation->to && !check_homes_agree(&run.state, &destination, &err)) {
        error_format_context(&err, "stack %s", relocation->to->name);
        run_halt(&run, &err);
    }
    run_conclude(&run, RUN_PLANNED);
    run.report->is_plan = true;
    run.report->writes = leaving.count > 0;
    return TAKE(run.report);
}
