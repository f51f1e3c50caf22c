#include "cli/inspection.h"

#include "cli/cluster_users.h"
#include "cli/report.h"
#include "cli/stack_name.h"
#include "cli/summaries.h"

const json_t *inspection_run(struct invocation *invocation, const char *given, json_t *views)
{
    json_t *stacks = invocation_list(invocation, "stacks");
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return NULL;
    AUTO_FREE char *name = stack_name_resolve(&services, given);
    AUTO_SESSION *session = name ? services_open(&services, name, ACCESS_READ) : NULL;
    json_t *summary = session ? stack_summary_if_applied(&services, session) : NULL;
    if (!summary)
        return NULL;

    const struct run_options options = services_run_options(&services);
    page_show_busy("Reading...");
    AUTO_REPORT *inspected = engine_inspect(session, &options, views);
    json_t *report = report_to_json(inspected);
    page_show_busy(NULL);
    cluster_name_in(report, &services);
    cluster_users_name(report, &services, session, NULL);
    report_take_problems(invocation, report, NULL);
    json_object_set_new(report, "summary", summary);
    json_array_append_new(stacks, report);
    return report;
}
