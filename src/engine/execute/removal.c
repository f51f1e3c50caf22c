#include "engine/execute/removal.h"

#include "base/slot.h"
#include "engine/state/conceal.h"

bool removal_keeps(const struct removal *removal)
{
    return removal->action == REMOVAL_RETAIN || removal->action == REMOVAL_RELEASE ||
           removal->action == REMOVAL_STAY;
}

bool record_is_kept(const struct record *record)
{
    if (record->removal && record->removal->action != REMOVAL_UNDECIDED)
        return removal_keeps(record->removal);
    return record->status == RECORD_RETAINED || record->status == RECORD_RELEASED ||
           record->read_only;
}

void removal_retain(struct removal *removal, const char *reason, const char *why)
{
    removal->action = REMOVAL_RETAIN;
    removal->task.is_hidden = false;
    task_describe(&removal->task, ACTION_RETAIN, reason, why);
}

void removal_release(struct removal *removal)
{
    removal->action = REMOVAL_RELEASE;
    removal->task.is_hidden = false;
    removal->task.run->has_released = true;
    task_describe(&removal->task, ACTION_RELEASE, "released",
                  "another holder has it now; it is left alone");
}

static void choose_action(struct removal *removal, const struct object *object)
{
    const struct run *run = removal->task.run;
    const struct record *record = removal->record;
    bool can_be_kept = object && object->state != OBJECT_DELETING;
    if (!object) {
        removal->action = REMOVAL_FORGET;
        if (record_is_held(record))
            task_note(&removal->task, "detail", "already gone; only its record is left");
    } else if (!record_is_held(record)) {
        removal->action = REMOVAL_STAY;
    } else if (target_is_foreign(run, removal->target.call.kind, record, object)) {
        removal_release(removal);
    } else if (can_be_kept && (record->retain || record->read_only)) {
        removal_retain(removal, "policy", record->retain ? "by its deletion policy" : "read-only");
    } else if (can_be_kept &&
               (run->options->retain_all || nodes_include(run->options->retain, record->node))) {
        removal_retain(removal, "asked", "as asked");
    } else if (can_be_kept && record->read_by) {
        AUTO_FREE char *why = text_format("read by %s", record->read_by);
        removal_retain(removal, "needed", why);
    } else {
        removal->action = REMOVAL_DELETE;
    }
}

bool removal_settle_intent(struct removal *removal, struct error *err)
{
    struct run *run = removal->task.run;
    struct record *record = removal->record;
    bool is_bound = false;
    if (!target_resolve_intent(run, record, &is_bound, err))
        return false;
    if (is_bound) {
        state_set_status(&run->state, record, RECORD_SUPERSEDED);
        task_note(&removal->task, "id", record->id);
    } else if (record->status == RECORD_GONE) {
        removal->action = REMOVAL_FORGET;
        removal->task.is_hidden = true;
    } else if (!run->is_plan) {
        return error_set(err, ERROR_BUSY, "making sure that an earlier attempt created nothing");
    } else {
        removal->action = REMOVAL_DELETE;
        task_note(&removal->task, "detail", "if an interrupted run did create it");
    }
    return true;
}

static bool assess(struct removal *removal, struct error *err)
{
    struct run *run = removal->task.run;
    struct record *record = removal->record;
    if (!target_of_record(run, record, &removal->target, err) ||
        (record_is_intent(record) && !removal_settle_intent(removal, err)))
        return false;
    if (removal->action != REMOVAL_UNDECIDED)
        return true;

    CLEANUP(object_free_at) struct object *object = NULL;
    AUTO_FREE char *label = text_format("leaving/%s", record->token);
    bool is_cached =
        !run->is_plan && session_take_cached_read(run->session, label, run_now(run), &object);
    if (!is_cached && !target_read(run, &removal->target.call, record, &object, err))
        return false;
    if (run->is_plan && object)
        session_cache_read(run->session, label, object, run_now(run));
    slot_share(&removal->view, object ? object->view : NULL);
    choose_action(removal, object);
    return true;
}

bool removal_review(struct removal *removal, struct error *err)
{
    if (!removal->task.run->engine->reviewer)
        return true;
    json_auto_t *manifest = record_manifest(removal->record);
    json_auto_t *paths = json_array();
    concealed_paths_collect(manifest, paths);
    json_auto_t *object = conceal_by_wrapping(manifest, paths);
    json_auto_t *observed = json_overlay(manifest, removal->view);
    json_auto_t *old_object = conceal_by_wrapping(observed, paths);
    return task_review(&removal->task, object, old_object, err);
}

static bool attempt(struct task *task, struct error *err)
{
    struct removal *removal = (struct removal *)task;
    return removal->action == REMOVAL_UNDECIDED ? assess(removal, err)
                                                : removal_carry_out(removal, err);
}

static void release(struct task *task)
{
    struct removal *removal = (struct removal *)task;
    target_release(&removal->target);
    record_list_release(&removal->dependents);
    record_list_release(&removal->namers);
    json_decref(removal->view);
}

struct removal *removal_new(struct run *run, struct record *record)
{
    static const struct task_ops ops = {attempt, release};
    struct removal *removal = NEW(struct removal);
    struct task *task = &removal->task;
    task_init(task, run, &ops, record->node, record->api_version, record->kind);
    task_note(task, "id", record->id);
    removal->record = record;
    record->removal = removal;

    task->is_hidden = record->is_replaced_now || !record_is_held(record);
    if (record_is_held(record))
        task_describe(task, ACTION_DELETE,
                      record->status == RECORD_CURRENT      ? "removed"
                      : record->status == RECORD_SUPERSEDED ? "superseded"
                                                            : "unfinished",
                      NULL);
    return removal;
}

static void link_user(struct run *run, struct record *user, const json_t *tokens, bool is_late)
{
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        struct record *used =
            state_by_token(&run->state, json_string_value(json_array_get(tokens, i)));
        struct removal *removal = used && used != user ? used->removal : NULL;
        if (!removal || !removal->is_linking)
            continue;
        record_list_add(is_late ? &removal->namers : &removal->dependents, user);
        if (is_late && user->removal && removal->action == REMOVAL_DELETE)
            user->removal->must_strip = true;
    }
}

void removals_link(struct run *run, const struct record_list *records, bool counts_survivors)
{
    for (size_t i = 0; i < records->count; i++)
        records->items[i]->removal->is_linking = true;
    for (size_t i = 0; i < run->state.records.count; i++) {
        struct record *user = run->state.records.items[i];
        if (user->status == RECORD_GONE || (!user->removal && !counts_survivors))
            continue;
        link_user(run, user, user->dependencies, false);
        link_user(run, user, user->late_dependencies, true);
    }
    for (size_t i = 0; i < records->count; i++)
        records->items[i]->removal->is_linking = false;
}
