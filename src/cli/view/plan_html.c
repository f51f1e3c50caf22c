/* Fills plan.html with the plan as JSON, already worded as in the other formats. The page's script
 * lays it out, and only ever shows it as text. */
#include "base/embed.h"
#include "cli/view/actions.h"
#include "cli/view/change.h"
#include "cli/view/diagnostics.h"
#include "cli/view/plan.h"
#include "cli/view/values.h"

#include <string.h>

#define DATA_MARKER "{{PLAN}}"

EMBED_TEXT(plan_page, "src/cli/view/plan.html");

static const char *action_word(const json_t *change)
{
    if (value_is(change, "state", "failed") || value_is(change, "state", "blocked"))
        return value_text(change, "state");
    return value_is(change, "action", "none") ? action_of(change)->done : action_of(change)->word;
}

static json_t *describe_change(const json_t *change)
{
    AUTO_FREE char *summary = change_summary(change);
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:O*}", "node", value_text(change, "node"), "kind",
                     value_text(change, "kind"), "action", action_word(change), "summary", summary,
                     "details", change_details(change), "dependsOn",
                     json_object_get(change, "dependsOn"));
}

static json_t *describe_plan(const json_t *reports, const json_t *errors)
{
    AUTO_PAGE problems = {0};
    json_auto_t *merged = diagnostics_merge(errors);
    diagnostics_write(&problems, merged, 0, SEVERITY_ERROR);

    json_t *stacks = json_array();
    size_t index;
    json_t *report;
    json_array_foreach (reports, index, report) {
        const json_t *changes = json_object_get(report, "changes");
        json_t *nodes = json_array();
        for (size_t i = 0; i < json_array_size(changes); i++)
            json_array_append_new(nodes, describe_change(json_array_get(changes, i)));
        json_array_append_new(
            stacks, json_pack("{s:s, s:o}", "name", value_text(report, "name"), "nodes", nodes));
        diagnostics_write(&problems, json_object_get(report, "warnings"), 0, SEVERITY_WARNING);
    }

    AUTO_FREE char *conclusion = plan_conclusion(reports, errors);
    return json_pack("{s:s, s:s, s:o}", "conclusion", conclusion, "problems",
                     buffer_text(&problems.text), "stacks", stacks);
}

void plan_write_html(struct page *page, const json_t *reports, const json_t *errors)
{
    json_auto_t *plan = describe_plan(reports, errors);
    AUTO_FREE char *data = json_dumps(plan, JSON_COMPACT | JSON_ENSURE_ASCII);
    const char *marker = strstr(plan_page, DATA_MARKER);

    AUTO_BUFFER html = {0};
    buffer_add(&html, plan_page, (size_t)(marker - plan_page));
    /* With no "<" in it, nothing in the data can end its element. */
    for (const char *at = data; *at; at++) {
        if (*at == '<')
            buffer_add_text(&html, "\\u003c");
        else
            buffer_add_char(&html, *at);
    }
    buffer_add_text(&html, marker + strlen(DATA_MARKER));
    page_add_data(page, html.data);
}
