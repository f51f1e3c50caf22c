#include "engine/plan/peers.h"

static json_t *deletes_of(const struct report *report)
{
    json_t *deletes = json_object();
    for (size_t i = 0; i < report->change_count; i++)
        if (report->changes[i]->action == ACTION_DELETE && report->changes[i]->object)
            json_object_set_new(deletes, report->changes[i]->object, json_true());
    return deletes;
}

json_t *peers_of_plan(const struct plan *plan)
{
    json_t *peers = json_object();
    for (size_t i = 0; i < plan->count; i++) {
        const struct report *report = plan->stacks[i];
        if (report && report_is_ok(report))
            json_object_set_new(
                peers, report->name,
                json_pack("{sO*, so}", "reads", report->reads, "deletes", deletes_of(report)));
    }
    return peers;
}

bool peers_matter(const struct plan *plan)
{
    bool has_reader = false;
    bool has_delete = false;
    for (size_t i = 0; i < plan->count; i++) {
        const struct report *report = plan->stacks[i];
        if (report && report->yields_to_others)
            return true;
        json_auto_t *deletes = report ? deletes_of(report) : NULL;
        has_reader |= report && json_object_size(report->reads);
        has_delete |= json_object_size(deletes) > 0;
    }
    return has_reader && has_delete;
}

const json_t *peer_reads_of(const json_t *peer, const char *stack)
{
    return json_object_get(json_object_get(peer, "reads"), stack);
}

bool peers_delete(const json_t *peers, const char *object)
{
    const char *name;
    json_t *peer;
    json_object_foreach ((json_t *)peers, name, peer)
        if (json_object_get(json_object_get(peer, "deletes"), object))
            return true;
    return false;
}
