/* The server says what an apply would change, unless it is plain that nothing would. */
#include "kube/driver/differences.h"
#include "kube/driver/managed_fields.h"
#include "kube/driver/parts.h"

static void rehearsal_release(struct rehearsal *rehearsal)
{
    json_decref(rehearsal->before);
    json_decref(rehearsal->after);
    json_decref(rehearsal->refusal);
}

static bool ask_server(const struct call *call, const struct object *object, const json_t *fields,
                       const json_t *last_sent, json_t **ret, struct error *err)
{
    CLEANUP(rehearsal_release) struct rehearsal rehearsal = {0};
    if (kube_rehearse(call, object, fields, &rehearsal, err)) {
        *ret = differences_between(rehearsal.before, rehearsal.after, fields);
        return true;
    }
    /* Someone who may only read can still plan, and so can a stack that has yet to make what this
     * object names. */
    json_auto_t *estimate = differences_estimated(object->fields, fields, last_sent);
    if (err->kind != ERROR_DENIED && !kube_is_not_found(err) &&
        !(err->kind == ERROR_INVALID && differences_blame_immutable(estimate, rehearsal.refusal)))
        return false;
    *ret = TAKE(estimate);
    return true;
}

bool kube_compare(const struct call *call, const struct object *object, const json_t *fields,
                  const json_t *last_sent, json_t **ret, struct error *err)
{
    if (managed_fields_prove_applied(object->memo, fields)) {
        *ret = json_array();
        return true;
    }
    json_auto_t *differences = NULL;
    if (!ask_server(call, object, fields, last_sent, &differences, err) ||
        (is_ack_kind(call->kind->api_version) && !ack_check_changes(call, differences, err)))
        return false;
    *ret = TAKE(differences);
    return true;
}
