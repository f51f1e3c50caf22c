#include "engine/execute/intent.h"

#include "base/slot.h"
#include "engine/execute/gate.h"
#include "engine/execute/operation.h"
#include "engine/observe/target.h"
#include "engine/state/edit.h"

#include <sys/param.h>

/* No request is in flight for longer, retries included. Clocks may differ by as much. */
enum { LONGEST_CALL_MS = 5 * 60 * 1000 };

/* The creates of a kind that no record accounts for, so that any could be the intent's. */
struct suspects {
    bool are_running;
    bool have_ended;
};

void intent_bind(struct run *run, struct record *intent, const struct object *object)
{
    state_bind(&run->state, intent, object);
    intent->is_doubted = false;
    intent->status = RECORD_SUPERSEDED;
}

bool intent_has_expired(const struct run *run, const struct kind *kind, const struct record *intent)
{
    return kind->token_life_ms && run_now(run) >= intent->first_sent_at + kind->token_life_ms;
}

bool intent_refuse_untraced(const struct record *intent, struct error *err)
{
    error_format(err, ERROR_REFUSED,
                 "an earlier run may have made its %s, and that cannot be looked for",
                 intent->kind);
    return error_hint(err,
                      "if it exists, name it in " ANNOTATION_PREFIX
                      "adoption-fields; to go on without it, "
                      "apply with --allow-replace %s or delete with --retain %s",
                      intent->node, intent->node);
}

static bool is_accounted_for(const struct state *state, const struct call *call,
                             const json_t *create)
{
    const char *id = json_text_at(create, "id");
    for (size_t i = 0; json_at(create, "handle") && i < state->stored_count; i++)
        if (json_same(state->records.items[i]->operation.handle, json_at(create, "handle")))
            return true;
    return id && state_by_id(state, call->kind, call->place, id);
}

static bool find_suspects(struct run *run, const struct call *call, const struct record *intent,
                          struct suspects *ret, struct error *err)
{
    json_auto_t *creates = json_array();
    int64_t age_ms = run_now(run) - intent->first_sent_at + LONGEST_CALL_MS;
    if (!UNLOCKED(&run->scheduler, call->driver->ops->recent_creates(call, age_ms, creates, err)))
        return false;
    for (size_t i = 0; i < json_array_size(creates); i++) {
        const json_t *create = json_array_get(creates, i);
        if (!is_accounted_for(&run->state, call, create))
            *(json_is_true(json_at(create, "isRunning")) ? &ret->are_running : &ret->have_ended) =
                true;
    }
    return true;
}

/* Only by sending the create again, with its token, can we learn which request is ours. */
static bool repeat(struct task *task, const struct call *call, struct record *intent,
                   struct error *err)
{
    struct run *run = task->run;
    const struct desired desired = {.fields = (json_t *)call->wanted};
    json_auto_t *marks = record_marks(intent, run->session->name, state_holder(&run->state), false);
    AUTO_RECEIPT receipt = {0};
    return gate_open(task, err) &&
           operation_sent(task, intent, OPERATION_CREATE, &receipt,
                          UNLOCKED(&run->scheduler,
                                   call->driver->ops->create(call, &desired, marks, &receipt, err)),
                          err);
}

/* A record has only hashes of secrets, so a create that has any is left for its node to repeat. */
static bool trace(struct task *task, const struct call *call, struct record *intent,
                  const struct suspects *suspects, struct error *err)
{
    bool has_expired = intent_has_expired(task->run, call->kind, intent);
    if (call->wanted && !has_expired && !task->run->is_dry)
        return repeat(task, call, intent, err);
    intent->is_untraced = !suspects->are_running;
    slot_copy_text(&intent->operation.waiting_for,
                   "a create that may be an earlier run's is in progress");
    return !(has_expired && intent->is_untraced) || intent_refuse_untraced(intent, err);
}

static void doubt(struct run *run, struct record *intent, int64_t looked_at)
{
    /* The call was sent at some time before this first look, and the window counts from then. */
    if (!intent->is_doubted)
        intent->since = MIN(looked_at, intent->since + LONGEST_CALL_MS);
    intent->is_doubted = true;
    bool may_yet_appear =
        intent->status == RECORD_CREATING && looked_at < intent->since + run_visibility_ms(run);
    state_set_status(&run->state, intent, may_yet_appear ? RECORD_CREATING : RECORD_GONE);
}

bool intent_resolve(struct task *task, struct record *intent, bool may_give_up, struct error *err)
{
    struct run *run = task->run;
    int64_t looked_at = run_now(run);
    AUTO_TARGET target = {0};
    struct suspects suspects = {0};
    intent->is_untraced = false;
    if (intent->first_sent_at && (!target_of_record(run, intent, &target, err) ||
                                  !find_suspects(run, &target.call, intent, &suspects, err)))
        return false;
    /* An object may show long before its create has ended. */
    if (suspects.are_running)
        return trace(task, &target.call, intent, &suspects, err);

    CLEANUP(object_free_at) struct object *object = NULL;
    if (!target_find_intent(run, intent, &object, err))
        return false;
    if (object) {
        intent_bind(run, intent, object);
        return true;
    }
    if (suspects.have_ended && !intent->key &&
        (target.call.kind->traits & KIND_HAS_NO_SEARCH_BY_MARKS)) {
        bool can_repeat = target.call.wanted && !intent_has_expired(run, target.call.kind, intent);
        if (can_repeat || !may_give_up)
            return trace(task, &target.call, intent, &suspects, err);
        run_warn(run, intent->node,
                 "an earlier run may have made a %s, of which there is now no record",
                 intent->kind);
    }
    doubt(run, intent, looked_at);
    return true;
}
