#include "engine/execute/removal.h"

#include "base/slot.h"
#include "engine/state/conceal.h"

bool disposal_keeps(const struct disposal *disposal)
{
    return disposal->fate == FATE_RETAIN || disposal->fate == FATE_RELEASE ||
           disposal->fate == FATE_STAY;
}

bool record_is_kept(const struct record *record)
{
    if (record->disposal && record->disposal->fate != FATE_UNREAD)
        return disposal_keeps(record->disposal);
    return record->status == RECORD_RETAINED || record->status == RECORD_RELEASED ||
           record->read_only;
}

void disposal_retain(struct disposal *disposal, const char *reason, const char *why)
{
    disposal->fate = FATE_RETAIN;
    disposal->effort.is_hidden = false;
    effort_describe(&disposal->effort, ACTION_RETAIN, reason, why);
}

void disposal_release(struct disposal *disposal)
{
    disposal->fate = FATE_RELEASE;
    disposal->effort.is_hidden = false;
    disposal->effort.run->has_released = true;
    effort_describe(&disposal->effort, ACTION_RELEASE, "released",
                    "another holder has it now; it is left alone");
}

static void choose_fate(struct disposal *disposal, const struct object *object)
{
    const struct run *run = disposal->effort.run;
    const struct record *record = disposal->record;
    bool can_be_kept = object && object->state != OBJECT_DELETING;
    if (!object) {
        disposal->fate = FATE_FORGET;
        if (record_is_held(record))
            effort_note(&disposal->effort, "detail", "already gone; only its record is left");
    } else if (!record_is_held(record)) {
        disposal->fate = FATE_STAY;
    } else if (target_is_foreign(run, disposal->target.call.kind, record, object)) {
        disposal_release(disposal);
    } else if (can_be_kept && (record->retain || record->read_only)) {
        disposal_retain(disposal, "policy",
                        record->retain ? "by its deletion policy" : "read-only");
    } else if (can_be_kept &&
               (run->options->retain_all || nodes_include(run->options->retain, record->node))) {
        disposal_retain(disposal, "asked", "as asked");
    } else if (can_be_kept && record->read_by) {
        AUTO_FREE char *why = text_format("read by %s", record->read_by);
        disposal_retain(disposal, "needed", why);
    } else {
        disposal->fate = FATE_DELETE;
    }
}

bool disposal_settle_intent(struct disposal *disposal, struct error *err)
{
    struct run *run = disposal->effort.run;
    struct record *record = disposal->record;
    bool is_bound = false;
    if (!target_resolve_intent(run, record, &is_bound, err))
        return false;
    if (is_bound) {
        ledger_set_status(&run->ledger, record, RECORD_SUPERSEDED);
        effort_note(&disposal->effort, "id", record->id);
    } else if (record->status == RECORD_GONE) {
        disposal->fate = FATE_FORGET;
        disposal->effort.is_hidden = true;
    } else if (!run->is_plan) {
        return error_set(err, ERROR_BUSY, "making sure that an earlier attempt created nothing");
    } else {
        disposal->fate = FATE_DELETE;
        effort_note(&disposal->effort, "detail", "if an interrupted run did create it");
    }
    return true;
}

static bool assess(struct disposal *disposal, struct error *err)
{
    struct run *run = disposal->effort.run;
    struct record *record = disposal->record;
    if (!target_of_record(run, record, &disposal->target, err) ||
        (record_is_intent(record) && !disposal_settle_intent(disposal, err)))
        return false;
    if (disposal->fate != FATE_UNREAD)
        return true;

    CLEANUP(object_free_at) struct object *object = NULL;
    AUTO_FREE char *label = text_format("leaving/%s", record->token);
    bool is_recalled = !run->is_plan && session_recall(run->session, label, run_now(run), &object);
    if (!is_recalled && !target_read(run, &disposal->target.call, record, &object, err))
        return false;
    if (run->is_plan && object)
        session_remember(run->session, label, object, run_now(run));
    slot_share(&disposal->view, object ? object->view : NULL);
    choose_fate(disposal, object);
    return true;
}

bool disposal_review(struct disposal *disposal, struct error *err)
{
    if (!disposal->effort.run->engine->reviewer)
        return true;
    json_auto_t *manifest = record_manifest(disposal->record);
    json_auto_t *paths = json_array();
    concealed_paths_collect(manifest, paths);
    json_auto_t *object = conceal_by_wrapping(manifest, paths);
    json_auto_t *observed = json_overlay(manifest, disposal->view);
    json_auto_t *old_object = conceal_by_wrapping(observed, paths);
    return effort_review(&disposal->effort, object, old_object, err);
}

static bool attempt(struct effort *effort, struct error *err)
{
    struct disposal *disposal = (struct disposal *)effort;
    return disposal->fate == FATE_UNREAD ? assess(disposal, err)
                                         : disposal_carry_out(disposal, err);
}

static void release(struct effort *effort)
{
    struct disposal *disposal = (struct disposal *)effort;
    target_release(&disposal->target);
    record_list_release(&disposal->dependents);
    record_list_release(&disposal->namers);
    json_decref(disposal->view);
}

struct disposal *disposal_new(struct run *run, struct record *record)
{
    static const struct effort_ops ops = {attempt, release};
    struct disposal *disposal = NEW(struct disposal);
    struct effort *effort = &disposal->effort;
    effort_init(effort, run, &ops, record->node, record->api_version, record->kind);
    effort_note(effort, "id", record->id);
    disposal->record = record;
    record->disposal = disposal;

    effort->is_hidden = record->is_replaced_now || !record_is_held(record);
    if (record_is_held(record))
        effort_describe(effort, ACTION_DELETE,
                        record->status == RECORD_CURRENT      ? "removed"
                        : record->status == RECORD_SUPERSEDED ? "superseded"
                                                              : "unfinished",
                        NULL);
    return disposal;
}

static void link_user(struct run *run, struct record *user, const json_t *tokens, bool is_late)
{
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        struct record *used =
            ledger_by_token(&run->ledger, json_string_value(json_array_get(tokens, i)));
        struct disposal *disposal = used && used != user ? used->disposal : NULL;
        if (!disposal || !disposal->is_linking)
            continue;
        record_list_add(is_late ? &disposal->namers : &disposal->dependents, user);
        if (is_late && user->disposal && disposal->fate == FATE_DELETE)
            user->disposal->must_strip = true;
    }
}

void disposals_link(struct run *run, const struct record_list *records, bool counts_survivors)
{
    for (size_t i = 0; i < records->count; i++)
        records->items[i]->disposal->is_linking = true;
    for (size_t i = 0; i < run->ledger.records.count; i++) {
        struct record *user = run->ledger.records.items[i];
        if (user->status == RECORD_GONE || (!user->disposal && !counts_survivors))
            continue;
        link_user(run, user, user->dependencies, false);
        link_user(run, user, user->late_dependencies, true);
    }
    for (size_t i = 0; i < records->count; i++)
        records->items[i]->disposal->is_linking = false;
}
