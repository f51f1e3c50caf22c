/* Carrying a relocation out, in three steps that are each safe to stop after:
 *
 * 1. The source retains the objects, so that it can no longer delete them.
 * 2. The destination records an intent to adopt each, and marks it. To let go, the marks come off.
 * 3. The source drops its records. */
#include "base/json.h"
#include "base/slot.h"
#include "base/text.h"
#include "engine/execute/operation.h"
#include "engine/relocation/parts.h"
#include "engine/run/conclude.h"
#include "engine/run/session_parts.h"
#include "engine/state/conceal.h"
#include "engine/state/edit.h"
#include "resource/marks.h"

static const struct approval NO_STEPS;

struct marking {
    struct task task;
    struct record *record;
    const char *source_holder;
    json_t *marks; /* each set in turn */
};

static bool put_marks(struct task *task, struct error *err)
{
    struct marking *marking = (struct marking *)task;
    struct record *record = marking->record;
    struct run *run = task->run;
    AUTO_TARGET target = {0};
    if (!target_of_record(run, record, &target, err) ||
        (record->operation.handle && !operation_settle(task, record, err)))
        return false;
    while (!record->operation.handle && json_array_size(marking->marks)) {
        const json_t *marks = json_array_get(marking->marks, 0);
        CLEANUP(object_free_at) struct object *object = NULL;
        if (!target_read(run, &target.call, record, &object, err))
            return false;
        bool is_ours = object && !relocation_is_foreign(&target, object, marking->source_holder,
                                                        state_holder(&run->state));
        if (is_ours && !json_same(marks, object->marks) &&
            !operation_mark(task, record, &target.call, object, marks, err))
            return false;
        json_array_remove(marking->marks, 0);
    }
    return !record->operation.handle || operation_await(record, err);
}

static void release_marking(struct task *task)
{
    json_decref(((struct marking *)task)->marks);
}

/* Takes `marks`. `original` is the source's record. */
static void start_marking(const struct relocation *relocation, struct run *run,
                          const struct record *original, struct record *record, json_t *marks)
{
    static const struct task_ops ops = {.attempt = put_marks, .release = release_marking};
    struct marking *marking = NEW(struct marking);
    *marking = (struct marking){.record = record,
                                .source_holder =
                                    json_text_at(relocation->from->entries, HEADER_ENTRY ".holder"),
                                .marks = marks};
    task_init(&marking->task, run, &ops, original->node, record->api_version, record->kind);
    relocation_describe(relocation, &marking->task, original);
    if (relocation->keeps_marks || record->status == RECORD_RELEASED)
        task_end(&marking->task, TASK_DONE, NULL);
    else
        task_start(&marking->task);
}

static struct report *conclude(struct run *run)
{
    run_conclude(run, RUN_CONVERGED);
    struct error err;
    bool had_failure = run->failure.kind;
    if (!run_commit_last(run, false, &err)) {
        run->report->state = RUN_FAILED;
        if (!had_failure)
            json_array_append_new(run->report->errors, error_to_json(&err));
    }
    return TAKE(run->report);
}

static void retain_in_source(const struct relocation *relocation, struct run *run,
                             struct record *record)
{
    if (!record_is_held(record))
        return;
    free(record->why);
    record->why = relocation->to ? text_format("moves to stack %s", relocation->to->name)
                                 : text_copy("is being forgotten");
    record->is_moving = relocation->to;
    state_set_status(&run->state, record, RECORD_RETAINED);
}

static struct report *let_go(const struct relocation *relocation, const struct run_options *options)
{
    AUTO_RUN run;
    run_init(&run, relocation->from, options, &NO_STEPS);
    AUTO_RECORDS leaving = relocation_records(relocation, &run.state);
    for (size_t i = 0; i < leaving.count && !run.scheduler.is_halted; i++) {
        struct record *record = leaving.items[i];
        retain_in_source(relocation, &run, record);
        /* Marking it as retained also cuts the ties by which it would go with another object. */
        json_t *retained = record_marks(record, run.session->name, state_holder(&run.state), true);
        start_marking(relocation, &run, record, record, json_pack("[o, {}]", retained));
    }
    scheduler_run(&run.scheduler);
    for (size_t i = 0; i < run.task_count; i++)
        if (run.tasks[i]->state == TASK_DONE)
            state_set_status(&run.state, ((struct marking *)run.tasks[i])->record, RECORD_GONE);
    return conclude(&run);
}

/* What it depends on and does not move with it becomes something that its new stack reads. */
static json_t *carry_dependencies(const struct relocation *relocation, struct run *run,
                                  const struct state *source, const json_t *tokens)
{
    json_auto_t *carried = json_array();
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const char *token = json_string_value(json_array_get(tokens, i));
        const struct record *used = state_by_token(source, token);
        AUTO_FREE char *node = used ? relocation_node_for(relocation, used) : NULL;
        AUTO_FREE char *label = used ? record_label(used) : NULL;
        AUTO_FREE char *copy = relocation_token(token, state_holder(&run->state));
        if (used && !node)
            run_note_read_object(run, relocation->from->name, label);
        /* Even then, as it may follow in a later move. */
        json_strings_add(carried, copy);
    }
    return json_is_blank(carried) ? NULL : json_strings_sorted(carried);
}

static struct record *copy_record(const struct relocation *relocation, struct run *run,
                                  const struct state *source, const struct record *original)
{
    AUTO_FREE char *token = relocation_token(original->token, state_holder(&run->state));
    struct record *copy = state_by_token(&run->state, token);
    json_auto_t *stored = copy ? NULL : record_to_json(original);
    struct error err;
    if (copy || (!record_from_json(stored, &copy, &err) && !run_halt(run, &err)))
        return copy;
    slot_copy_text(&copy->token, token);
    free(copy->node);
    copy->node = relocation_node_for(relocation, original);
    slot_take(&copy->dependencies,
              carry_dependencies(relocation, run, source, original->dependencies));
    slot_take(&copy->late_dependencies,
              carry_dependencies(relocation, run, source, original->late_dependencies));
    /* Hashes under another key would all look like edits. It is compared as if just adopted. */
    if (!json_same(json_at(source->header, "hashKey"), json_at(run->state.header, "hashKey")) &&
        (concealed_within(copy->sent) || copy->unverified)) {
        slot_take(&copy->sent, NULL);
        slot_take(&copy->unverified, NULL);
    }
    if (copy->is_moving) {
        copy->status = RECORD_ADOPTING;
        slot_copy_text(&copy->why, NULL);
    }
    copy->was_anothers = true;
    copy->is_moving = copy->is_tentative = copy->is_fallback = false;
    slot_copy_text(&copy->former_node, NULL);
    state_add(&run->state, copy);
    return copy;
}

static void prepare_header(const struct relocation *relocation, struct run *run,
                           const struct state *source)
{
    json_t *header = run->state.header;
    if (!run->state.records.count)
        json_put(header, "hashKey", json_share(json_at(source->header, "hashKey")));
    json_put(header, "homes",
             json_overlay(json_at(source->header, "homes"), json_at(header, "homes")));
    if (json_object_get(header, "exists"))
        return;
    json_put(header, "exists", json_true());
    json_put(header, "state", json_string(run_state_name(RUN_PARTIAL)));
    static const char *const inherited[] = {"state", "outputs",      "secretOutputs", "safeguards",
                                            "reads", "readsObjects", "takeOvers",     "obstacles"};
    for (size_t i = 0; !relocation->nodes && i < COUNT_OF(inherited); i++)
        json_put(header, inherited[i], json_share(json_object_get(source->header, inherited[i])));
}

static struct report *arrive(const struct relocation *relocation, const struct run_options *options)
{
    AUTO_RUN run;
    run_init(&run, relocation->to, options, &NO_STEPS);
    CLEANUP(state_release) struct state source = {0};
    struct error err;
    if (!state_load(&source, relocation->from->entries, &err))
        run_halt(&run, &err);
    if (run.scheduler.is_halted) {
        run_conclude(&run, RUN_FAILED);
        return TAKE(run.report);
    }
    prepare_header(relocation, &run, &source);
    AUTO_RECORDS leaving = relocation_records(relocation, &source);
    for (size_t i = 0; i < leaving.count; i++) {
        struct record *copy = copy_record(relocation, &run, &source, leaving.items[i]);
        if (copy)
            start_marking(
                relocation, &run, leaving.items[i], copy,
                json_pack("[o]", record_marks(copy, run.session->name, state_holder(&run.state),
                                              copy->status == RECORD_RETAINED)));
    }
    run_record_reads(&run, false);
    scheduler_run(&run.scheduler);
    for (size_t i = 0; i < run.task_count; i++) {
        struct record *copy = ((struct marking *)run.tasks[i])->record;
        if (run.tasks[i]->state != TASK_DONE)
            continue;
        operation_finish(run.tasks[i], copy);
        if (copy->status != RECORD_RETAINED && copy->status != RECORD_RELEASED)
            state_set_status(&run.state, copy, RECORD_CURRENT);
    }
    return conclude(&run);
}

/* What stays and depends on a moved object now reads the other stack. */
static void drop_from_source(const struct relocation *relocation, struct run *run,
                             const struct record_list *leaving)
{
    for (size_t i = 0; i < run->state.records.count; i++) {
        const struct record *user = run->state.records.items[i];
        for (size_t j = 0; !record_list_has(leaving, user) && j < record_dependency_count(user);
             j++) {
            const struct record *used = state_by_token(&run->state, record_dependency(user, j));
            AUTO_FREE char *label = used ? record_label(used) : NULL;
            if (used && record_list_has(leaving, used))
                run_note_read_object(run, relocation->to->name, label);
        }
    }
    for (size_t i = 0; i < leaving->count; i++)
        state_set_status(&run->state, leaving->items[i], RECORD_GONE);
    run_record_reads(run, !relocation->nodes);
    if (relocation->nodes)
        return;
    json_put(run->state.header, "state", json_string("renamed"));
    static const char *const of_living_stack[] = {"exists", "outputs", "secretOutputs",
                                                  "safeguards", "obstacles"};
    for (size_t i = 0; i < COUNT_OF(of_living_stack); i++)
        json_object_del(run->state.header, of_living_stack[i]);
}

/* Gives a report only if it fails. */
static struct report *update_source(const struct relocation *relocation,
                                    const struct run_options *options, bool has_arrived)
{
    AUTO_RUN run;
    run_init(&run, relocation->from, options, &NO_STEPS);
    AUTO_RECORDS leaving = relocation_records(relocation, &run.state);
    if (has_arrived && !run.scheduler.is_halted)
        drop_from_source(relocation, &run, &leaving);
    for (size_t i = 0; !run.scheduler.is_halted && i < leaving.count; i++)
        retain_in_source(relocation, &run, leaving.items[i]);
    AUTO_REPORT *report = conclude(&run);
    return report_is_ok(report) ? NULL : TAKE(report);
}

struct report *engine_relocate(const struct relocation *relocation,
                               const struct run_options *options)
{
    if (!relocation->to)
        return let_go(relocation, options);
    struct report *failure = update_source(relocation, options, false);
    if (failure)
        return failure;
    AUTO_REPORT *arrival = arrive(relocation, options);
    failure = report_is_ok(arrival) ? update_source(relocation, options, true) : NULL;
    return failure ?: TAKE(arrival);
}
