#include "cli/summaries.h"

#include "base/json.h"
#include "cli/stack_name.h"
#include "cli/view/values.h"

json_t *stack_summary_if_applied(struct services *services, const struct session *session)
{
    json_auto_t *summary = session_summary(session);
    if (json_object_get(summary, "movedTo")) {
        invocation_add_refusal(services->invocation, ERROR_STATE, "give that as --state",
                               "the stack %s has moved to %s", value_text(summary, "name"),
                               value_text(summary, "movedTo"));
        return NULL;
    }
    if (value_is_true(summary, "exists"))
        return TAKE(summary);
    invocation_add_refusal(services->invocation, ERROR_ABSENT,
                           json_is_blank(json_object_get(summary, "retained"))
                               ? NULL
                               : "stackctl retained lists what was kept",
                           "the stack %s has been deleted", value_text(summary, "name"));
    return NULL;
}

json_t *stack_summaries_selected(struct services *services)
{
    json_auto_t *names = stack_names_selected(services);
    if (!names)
        return NULL;
    json_t *summaries = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        AUTO_SESSION *session =
            services_open(services, json_string_value(json_array_get(names, i)), ACCESS_READ);
        if (session)
            json_array_append_new(summaries, session_summary(session));
    }
    return summaries;
}
