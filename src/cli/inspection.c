#include "cli/inspection.h"

#include "base/json.h"
#include "cli/cluster_users.h"
#include "cli/report.h"
#include "cli/stack_name.h"
#include "cli/summaries.h"

static const json_t *inspect(struct services *services, struct session *session, json_t *views)
{
    json_t *summary = session ? stack_summary_if_applied(services, session) : NULL;
    if (!summary)
        return NULL;

    const struct run_options options = services_run_options(services);
    page_show_busy("Reading...");
    AUTO_REPORT *inspected = engine_inspect(session, &options, views);
    json_t *report = report_to_json(inspected);
    page_show_busy(NULL);
    cluster_name_in(report, services);
    cluster_users_name(report, services, session, NULL);
    report_take_problems(services->invocation, report, NULL);
    json_object_set_new(report, "summary", summary);
    json_array_append_new(invocation_list(services->invocation, "stacks"), report);
    return report;
}

const json_t *inspection_run(struct invocation *invocation, const char *given, json_t *views)
{
    invocation_list(invocation, "stacks");
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return NULL;
    AUTO_FREE char *name = stack_name_resolve(&services, given);
    AUTO_SESSION *session = name ? services_open(&services, name, ACCESS_READ) : NULL;
    return inspect(&services, session, views);
}

static bool is_alive_here(const struct session *session)
{
    json_auto_t *summary = session_summary(session);
    return session_exists(session) && !json_object_get(summary, "movedTo");
}

bool inspection_run_each(struct invocation *invocation,
                         void (*show)(struct invocation *invocation, const json_t *report))
{
    const json_t *reports = invocation_list(invocation, "stacks");
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    bool takes_all = !arguments_operand(&invocation->arguments, 0);
    json_auto_t *names = stack_names_selected(&services);
    for (size_t i = 0; i < json_array_size(names); i++) {
        AUTO_SESSION *session =
            services_open(&services, json_string_value(json_array_get(names, i)), ACCESS_READ);
        const json_t *report = session && (!takes_all || is_alive_here(session))
                                   ? inspect(&services, session, NULL)
                                   : NULL;
        if (report)
            show(invocation, report);
        invocation_flush(invocation);
    }
    /* A check that looks in the wrong store must not pass. */
    if (json_is_blank(reports) && json_is_blank(invocation->errors))
        return invocation_refuse(invocation, ERROR_ABSENT, "--state names another store",
                                 "there are no stacks in %s", services.store_address);
    return json_is_blank(invocation->errors);
}
