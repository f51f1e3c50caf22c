/* A policy takes effect as soon as its watch tells of it; this only reports on it. */
#include "controller/conditions.h"
#include "controller/definition/compiled.h"
#include "controller/served.h"

struct pause reconcile_policy(struct controller *controller, struct document *document)
{
    CLEANUP(policy_set_free_at) struct policy_set *set = policy_set_new();
    json_auto_t *problems = json_array();
    struct condition ready = {CONDITION_READY, "True", "Enforced", "the rules are in force"};
    AUTO_BUFFER message = {0};
    if (!policies_add_served(set, document->object, problems)) {
        buffer_add_text(&message, "every write is denied until this is fixed: ");
        describe_errors(&message, problems);
        ready = (struct condition){CONDITION_READY, "False", "Invalid", message.data};
    }

    json_auto_t *status = json_pack("{s:[]}", "conditions");
    condition_add(json_object_get(status, "conditions"), document->object, ready);
    struct error err;
    if (!documents_set_status(controller->documents, document, status, &err))
        return pause_after_failed_write(controller, document, &err);
    return (struct pause){0};
}
