/* The server says what an apply would change, unless it is plain that nothing would. */
#include "kube/driver/differences.h"
#include "kube/driver/managed_fields.h"
#include "kube/driver/parts.h"

static void dry_run_release(struct dry_run *dry_run)
{
    json_decref(dry_run->before);
    json_decref(dry_run->after);
    json_decref(dry_run->refusal);
}

static bool ask_server(const struct call *call, const struct object *object, const json_t *fields,
                       const json_t *last_sent, json_t **ret, struct error *err)
{
    CLEANUP(dry_run_release) struct dry_run dry_run = {0};
    if (kube_dry_run(call, object, fields, &dry_run, err)) {
        *ret = differences_between(dry_run.before, dry_run.after, fields);
        return true;
    }
    /* Someone who may only read can still plan, and so can a stack that has yet to make what this
     * object names. */
    json_auto_t *estimate = differences_estimated(object->fields, fields, last_sent);
    if (err->kind != ERROR_DENIED && !kube_is_not_found(err) &&
        !(err->kind == ERROR_INVALID && differences_blame_immutable(estimate, dry_run.refusal)))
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
