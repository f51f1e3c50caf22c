/* The server says what an apply would change, unless it is plain that nothing would. */
#include "base/json.h"
#include "base/text.h"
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
    json_auto_t *displaced = differences_displaced(object->fields, fields, dry_run.refusal);
    for (size_t i = 0; i < json_array_size(displaced); i++) {
        const char *path = json_string_value(json_array_get(displaced, i));
        json_array_append_new(estimate, json_pack("{ss, sO, sb, sb}", "path", path, "from",
                                                  json_at(object->fields, path), "replaces", false,
                                                  "edit", true));
    }
    bool is_mended =
        json_array_size(displaced) && json_is_blank(json_at(dry_run.refusal, "details.causes"));
    if (err->kind != ERROR_DENIED && !kube_is_not_found(err) && !is_mended &&
        !(err->kind == ERROR_INVALID && differences_blame_immutable(estimate, dry_run.refusal)))
        return false;
    *ret = TAKE(estimate);
    return true;
}

bool kube_compare(const struct call *call, const struct object *object, const json_t *fields,
                  const json_t *last_sent, json_t **ret, struct error *err)
{
    if (managed_fields_prove_applied(object->memo, kube_manager(call), fields)) {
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

/* What a Service has of the cluster's node ports and addresses, as {value: true}. */
static json_t *allocations_of(const json_t *service)
{
    json_auto_t *values = json_pack("[O*, O*, O*]", json_at(service, "spec.clusterIP"),
                                    json_at(service, "spec.loadBalancerIP"),
                                    json_at(service, "spec.healthCheckNodePort"));
    json_array_extend(values, json_at(service, "spec.clusterIPs"));
    size_t index;
    json_t *value;
    json_array_foreach (json_at(service, "spec.ports"), index, value)
        json_array_append(values, json_object_get(value, "nodePort"));

    json_t *allocations = json_object();
    json_array_foreach (values, index, value) {
        const char *address = json_string_value(value);
        AUTO_FREE char *text = json_canonical(value);
        if (address ? *address && !text_equal(address, "None") : json_integer_value(value) > 0)
            json_object_set_new(allocations, text, json_true());
    }
    return allocations;
}

bool kube_conflicts(const struct call *call, const json_t *held, const json_t *wanted)
{
    if (is_ack_kind(call->kind->api_version))
        return ack_conflicts(call, held, wanted);
    json_auto_t *taken = allocations_of(held);
    json_auto_t *asked = allocations_of(wanted);
    size_t apart = json_object_size(taken) + json_object_size(asked);
    json_object_update(taken, asked);
    return json_object_size(taken) < apart;
}
