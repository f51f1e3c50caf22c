#include "base/json.h"
#include "base/text.h"
#include "cli/view/actions.h"
#include "cli/view/change.h"
#include "cli/view/plan.h"
#include "cli/view/risks.h"
#include "cli/view/values.h"

enum { ACTION_COLUMN = 2, DETAIL_COLUMN = 6, NODE_COLUMN = 13 };

struct layout {
    size_t kind_column;
    size_t summary_column;
    bool has_fields;
    const json_t *places; /* a change that is not in the first says where it is */
};

/* AWS objects are told apart from a cluster's by their kinds. */
static bool is_elsewhere(const char *place, const json_t *places)
{
    for (size_t i = 0; i < json_array_size(places); i++) {
        const char *first = json_string_value(json_array_get(places, i));
        if (*place && *first == *place)
            return !text_starts_with(first, place);
    }
    return false;
}

static void write_change(struct page *page, const json_t *change, const struct layout *layout)
{
    const struct action_style *action = action_of(change);
    page_move_to(page, ACTION_COLUMN);
    if (value_is(change, "state", "failed"))
        page_add(page, STYLE_RED, "x %s", action->writes ? action->word : "error");
    else if (value_is(change, "state", "blocked"))
        page_add(page, STYLE_FAINT, "? blocked");
    else
        page_add(page, action->style, "%c %s", action->sign, action->word);

    AUTO_FREE char *summary = change_summary(change);
    AUTO_FREE char *place = place_wording(json_object_get(change, "place"));
    page_move_to(page, NODE_COLUMN);
    page_add(page, action->writes ? STYLE_BOLD : STYLE_FAINT, "%s", value_text(change, "node"));
    page_start_cell(page, layout->kind_column);
    page_add(page, STYLE_FAINT, "%s", value_text(change, "kind"));
    page_start_cell(page, layout->summary_column);
    page_add(page, STYLE_PLAIN, "%s", summary);
    if (is_elsewhere(place, layout->places))
        page_add(page, STYLE_FAINT, "%sin %s", *summary ? ", " : "", place);
    page_end_line(page);

    json_auto_t *details = change_details(change, layout->has_fields);
    size_t index;
    json_t *line;
    json_array_foreach (details, index, line) {
        page_move_to(page, DETAIL_COLUMN);
        page_line(page, (enum style)json_integer_value(json_object_get(line, "style")), "%s",
                  value_text(line, "text"));
    }
}

static void write_heading(struct page *page, const json_t *report, const json_t *places)
{
    AUTO_FREE char *listed = json_strings_join(places, "; ");
    page_add(page, STYLE_BOLD, "%s", value_text(report, "name"));
    page_line(page, STYLE_PLAIN, "%s%s", *listed ? "  in " : "", listed);
}

bool plan_write_changes(struct page *page, const struct plan_view *view, const json_t *report)
{
    json_auto_t *shown = json_array();
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change)
        if (view->shows_unchanged || change_is_notable(change))
            json_array_append(shown, change);
    if (json_is_blank(shown))
        return false;

    json_auto_t *places = report_places(report);
    struct layout layout = {.kind_column = NODE_COLUMN + changes_column_width(shown, "node"),
                            .has_fields = !view->is_summary,
                            .places = places};
    layout.summary_column = layout.kind_column + changes_column_width(shown, "kind");
    write_heading(page, report, places);
    json_array_foreach (shown, index, change)
        write_change(page, change, &layout);
    if (*value_text(report, "onFailure"))
        page_line(page, STYLE_FAINT, "  If it fails: %s", value_text(report, "onFailure"));
    page_end_line(page);
    return true;
}

void plan_write_text(struct page *page, const struct plan_view *view)
{
    /* With nothing to do but fail, the errors say it all. */
    if (!view->totals && !json_is_blank(view->errors) && reports_count_writes(view->reports) == 0)
        return;
    size_t index;
    json_t *report;
    json_array_foreach (view->reports, index, report) {
        json_auto_t *places = report_places(report);
        if (!plan_write_changes(page, view, report) && !json_is_blank(places))
            write_heading(page, report, places);
    }
    risks_write(page, view->reports);
    AUTO_FREE char *conclusion =
        view->totals ? text_copy(view->totals) : plan_conclusion(view->reports, view->errors);
    page_line(page, STYLE_BOLD, "%s", conclusion);
}
