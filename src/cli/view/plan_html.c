/* Fills html/plan.html with its style, its scripts, and the plan as JSON, already worded as in the
 * other formats. The scripts lay it out, and only ever show it as text. */
#include <string.h>

#include "base/embed.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/view/actions.h"
#include "cli/view/change.h"
#include "cli/view/diagnostics.h"
#include "cli/view/plan.h"
#include "cli/view/risks.h"
#include "cli/view/values.h"

EMBED_TEXT(plan_page, "src/cli/view/html/plan.html");
EMBED_TEXT(plan_style, "src/cli/view/html/plan.css");
EMBED_TEXT(plan_layout_script, "src/cli/view/html/layout.js");
EMBED_TEXT(plan_graph_script, "src/cli/view/html/graph.js");
EMBED_TEXT(plan_list_script, "src/cli/view/html/list.js");
EMBED_TEXT(plan_page_script, "src/cli/view/html/page.js");

static const char *action_word(const json_t *change)
{
    if (value_is(change, "state", "failed") || value_is(change, "state", "blocked"))
        return value_text(change, "state");
    return value_is(change, "action", "none") ? action_of(change)->done : action_of(change)->word;
}

/* Dependencies are by position, since a nested stack gives each of its readers very many. */
static json_t *describe_change(const struct plan_view *view, const json_t *change,
                               const json_t *positions)
{
    AUTO_FREE char *summary = change_summary(change);
    AUTO_FREE char *place = place_wording(json_object_get(change, "place"));
    json_t *needs = json_array();
    size_t index;
    json_t *key;
    json_array_foreach (json_object_get(change, "dependsOn"), index, key)
        json_array_append(needs, json_object_get(positions, json_string_value(key)));
    return json_pack("{ss, ss, ss, sb, si, ss, ss, so, so}", "node", value_text(change, "node"),
                     "kind", value_text(change, "kind"), "action", action_word(change), "notable",
                     change_is_notable(change), "risk", change_risk(change), "summary", summary,
                     "place", place, "details", change_details(change, !view->is_summary), "needs",
                     needs);
}

static json_t *describe_stack(const struct plan_view *view, const json_t *report)
{
    const json_t *changes = json_object_get(report, "changes");
    json_auto_t *positions = json_object();
    for (size_t i = json_array_size(changes); i-- > 0;)
        json_object_set_new(positions, value_text(json_array_get(changes, i), "node"),
                            json_integer((json_int_t)i));
    json_t *nodes = json_array();
    for (size_t i = 0; i < json_array_size(changes); i++)
        json_array_append_new(nodes, describe_change(view, json_array_get(changes, i), positions));
    return json_pack("{ss, so, so}", "name", value_text(report, "name"), "places",
                     report_places(report), "nodes", nodes);
}

static json_t *describe_plan(const struct plan_view *view)
{
    AUTO_PAGE problems = {0};
    json_auto_t *merged = diagnostics_merge(view->errors);
    diagnostics_write(&problems, merged, 0, SEVERITY_ERROR);
    json_t *stacks = json_array();
    size_t index;
    json_t *report;
    json_array_foreach (view->reports, index, report) {
        json_array_append_new(stacks, describe_stack(view, report));
        diagnostics_write(&problems, json_object_get(report, "warnings"), 0, SEVERITY_WARNING);
    }
    AUTO_FREE char *conclusion =
        view->totals ? text_copy(view->totals) : plan_conclusion(view->reports, view->errors);
    return json_pack("{ss, ss, so, so}", "conclusion", conclusion, "problems",
                     buffer_text(&problems.text), "risks", risk_sections(view->reports), "stacks",
                     stacks);
}

/* Copies the page up to the marker, and gives what follows that. */
static const char *copy_until(struct buffer *html, const char *rest, const char *marker)
{
    const char *found = strstr(rest, marker);
    buffer_add(html, rest, (size_t)(found - rest));
    return found + strlen(marker);
}

void plan_write_html(struct page *page, const struct plan_view *view)
{
    json_auto_t *plan = describe_plan(view);
    AUTO_FREE char *data = json_dumps(plan, JSON_COMPACT | JSON_ENSURE_ASCII);
    AUTO_BUFFER html = {0};
    const char *rest = copy_until(&html, plan_page, "{{STYLE}}");
    buffer_add_text(&html, plan_style);
    rest = copy_until(&html, rest, "{{PLAN}}");
    /* With no "<" in it, nothing in the data can end its element. */
    for (const char *at = data; *at; at++) {
        if (*at == '<')
            buffer_add_text(&html, "\\u003c");
        else
            buffer_add_char(&html, *at);
    }
    rest = copy_until(&html, rest, "{{SCRIPT}}");
    buffer_printf(&html, "%s%s%s%s%s", plan_layout_script, plan_graph_script, plan_list_script,
                  plan_page_script, rest);
    page_add_data(page, html.data);
}
