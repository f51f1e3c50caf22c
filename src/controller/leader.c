#include "controller/leader.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "kube/client.h"
#include "kube/resource.h"
#include "kube/timestamp.h"

enum { LEASE_SECONDS = 15, REQUEST_TIMEOUT_MS = 4 * 1000 };

static const struct kube_resource leases = {"coordination.k8s.io/v1", "Lease", "leases", true};

static bool send_lease(struct election *election, const char *method, const json_t *body,
                       struct error *err)
{
    const char *name = text_equal(method, "POST") ? NULL : election->name;
    AUTO_FREE char *path = kube_path(&leases, election->namespace, name);
    struct kube_request request = {.method = method,
                                   .path = path,
                                   .body = body,
                                   .is_sent_once = true,
                                   .timeout_ms = REQUEST_TIMEOUT_MS};
    json_t *lease = NULL;
    if (!(method ? kube_call : kube_get)(election->kube, &request, &lease, err))
        return false;
    if (!json_equal(json_at(lease, "spec"), json_at(election->lease, "spec")))
        election->changed_ms = clock_steady_ms();
    json_decref(election->lease);
    election->lease = lease;
    return true;
}

static const char *holder_of(const struct election *election)
{
    return json_text_at(election->lease, "spec.holderIdentity") ?: "";
}

static bool is_ours(const struct election *election)
{
    return text_equal(holder_of(election), election->identity);
}

static bool write_claim(struct election *election, struct error *err)
{
    json_auto_t *lease = json_deep_copy(election->lease) ?: json_object();
    json_auto_t *now = kube_precise_timestamp(clock_wall_ms());
    if (!is_ours(election)) {
        json_int_t transitions = json_integer_value(json_at(lease, "spec.leaseTransitions"));
        json_put(lease, "metadata.name", json_string(election->name));
        json_put(lease, "spec.holderIdentity", json_string(election->identity));
        json_put(lease, "spec.acquireTime", json_incref(now));
        json_put(lease, "spec.leaseTransitions", json_integer(transitions + !!election->lease));
    }
    json_put(lease, "spec.leaseDurationSeconds", json_integer(LEASE_SECONDS));
    json_put(lease, "spec.renewTime", json_incref(now));
    return send_lease(election, election->lease ? "PUT" : "POST", lease, err);
}

bool election_claim(struct election *election, struct error *err)
{
    if (is_ours(election) && write_claim(election, err))
        return true;
    if (!send_lease(election, NULL, NULL, err))
        return false;

    int64_t life_ms =
        json_integer_value(json_at(election->lease, "spec.leaseDurationSeconds")) * 1000;
    if (*holder_of(election) && !is_ours(election) &&
        clock_steady_ms() < election->changed_ms + life_ms)
        return error_set(err, ERROR_LOCKED, "%s is the leader", holder_of(election));
    return write_claim(election, err);
}

void election_leave(struct election *election)
{
    if (is_ours(election)) {
        json_auto_t *lease = json_deep_copy(election->lease);
        json_put(lease, "spec.holderIdentity", NULL);
        struct error ignored; /* it lapses by itself */
        send_lease(election, "PUT", lease, &ignored);
    }
    json_decref(TAKE(election->lease));
}
