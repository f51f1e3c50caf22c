#include "controller/stack/rollback.h"

#include <string.h>

#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "controller/definition/compiled.h"
#include "deploy/revisions.h"

/* These say nothing of the revision, and the way back would meet them too. */
#define OUTSIDE_FAULTS "credentials unavailable uncertain state locked conflict cancelled"

void rollback_release(struct rollback *rollback)
{
    source_release(&rollback->source);
    free(rollback->failure);
}

/* Resuming a rollout has what failed tried again. */
static char *input_hash(const struct pass *pass, const struct source *source)
{
    json_auto_t *snapshot = source_snapshot(source);
    json_put(snapshot, "resumed", json_share(json_at(pass->rollout, "resumed")));
    AUTO_FREE char *text = json_canonical(snapshot);
    return digest_sha256_hex(text, strlen(text));
}

bool rollback_resume(struct rollback *rollback, const struct pass *pass,
                     const struct source *wanted, struct deployment *deployment, struct error *err)
{
    struct deployed_stack *deployed = &deployment->stacks[0];
    const json_t *newest = revision_newest(deployed->session);
    AUTO_FREE char *hash = json_at(newest, "failedInput") ? input_hash(pass, wanted) : NULL;
    if (!hash || !text_equal(hash, json_text_at(newest, "failedInput")))
        return true;
    json_auto_t *snapshot = revision_snapshot(newest), *errors = json_array();
    if (!source_restore(&rollback->source, pass, snapshot, errors))
        return error_set(err, ERROR_INVALID, "its last good revision no longer compiles: %s",
                         json_text_at(errors, "[0].message") ?: "it is damaged");
    rollback->failure = text_copy(json_text_at(newest, "failure") ?: "");
    deployment_turn_back(deployment, 0, rollback->source.stack, snapshot, NULL);
    /* Once it is back, it is kept as any other stack is. */
    deployed->is_rollback = revisions_await_rollback(deployed->session);
    deployed->is_revertible = false;
    return true;
}

static bool has_own_fault(const struct report *report)
{
    for (size_t i = 0; report && i < json_array_size(report->errors); i++)
        if (!text_is_one_of(json_text_at(json_array_get(report->errors, i), "kind"),
                            OUTSIDE_FAULTS))
            return true;
    return false;
}

bool rollback_begin(struct pass *pass, const struct source *wanted, struct session *session)
{
    if (pass->outcome.state != STACK_FAILED || !has_own_fault(pass->report) ||
        !revisions_await_rollback(session))
        return false;
    json_auto_t *failed = source_snapshot(wanted);
    const json_t *good = revision_last_good(session);
    if (!good || !revision_is_of(revision_newest(session), failed) || revision_is_of(good, failed))
        return false;

    json_auto_t *snapshot = revision_snapshot(good), *errors = json_array();
    CLEANUP(source_release) struct source former = {0};
    if (!source_restore(&former, pass, snapshot, errors)) {
        buffer_printf(&pass->outcome.message, "; it cannot be rolled back: %s",
                      json_text_at(errors, "[0].message") ?: "that revision is damaged");
        return false;
    }
    AUTO_FREE char *hash = input_hash(pass, wanted);
    json_auto_t *facts =
        json_pack("{ss, sb, sI, ss, ss}", "by", "the controller", "revertible", true, "rollbackOf",
                  revision_number(revision_newest(session)), "failure",
                  buffer_text(&pass->outcome.message), "failedInput", hash);
    revision_begin(session, snapshot, facts);
    struct error unstored;
    return session_flush(session, &unstored);
}

void rollback_conclude(const struct rollback *rollback, struct pass *pass)
{
    struct outcome *outcome = &pass->outcome;
    if (rollback->source.compiled && rollback->source.compiled->revision != pass->standing.revision)
        pass->standing.rolled_back_to = rollback->source.compiled->revision;
    AUTO_FREE char *own = buffer_take(&outcome->message);
    if (outcome->state == STACK_READY) {
        outcome->state = STACK_ROLLED_BACK;
        buffer_printf(&outcome->message, "rolled back to the last good revision after: %s",
                      rollback->failure);
        return;
    }
    if (outcome->state == STACK_WAITING)
        outcome->state = STACK_ROLLING_BACK;
    buffer_printf(&outcome->message, "rolling back (%s) after: %s", own, rollback->failure);
}
