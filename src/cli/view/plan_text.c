#include "base/json.h"
#include "cli/view/actions.h"
#include "cli/view/change.h"
#include "cli/view/plan.h"
#include "cli/view/values.h"

enum { ACTION_COLUMN = 2, DETAIL_COLUMN = 6, NODE_COLUMN = 13 };

static void write_change(struct page *page, const json_t *change, size_t kind_column,
                         size_t summary_column)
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
    page_move_to(page, NODE_COLUMN);
    page_add(page, action->writes ? STYLE_BOLD : STYLE_FAINT, "%s", value_text(change, "node"));
    page_start_cell(page, kind_column);
    page_add(page, STYLE_FAINT, "%s", value_text(change, "kind"));
    page_start_cell(page, summary_column);
    page_line(page, STYLE_PLAIN, "%s", summary);

    json_auto_t *details = change_details(change);
    size_t index;
    json_t *line;
    json_array_foreach (details, index, line) {
        page_move_to(page, DETAIL_COLUMN);
        page_line(page, (enum style)json_integer_value(json_object_get(line, "style")), "%s",
                  value_text(line, "text"));
    }
}

bool plan_write_changes(struct page *page, const json_t *report, bool shows_unchanged)
{
    json_auto_t *shown = json_array();
    size_t index;
    json_t *change;
    json_array_foreach (json_object_get(report, "changes"), index, change)
        if (shows_unchanged || change_is_notable(change))
            json_array_append(shown, change);
    if (json_is_blank(shown))
        return false;

    size_t kind_column = NODE_COLUMN + changes_column_width(shown, "node");
    size_t summary_column = kind_column + changes_column_width(shown, "kind");
    page_line(page, STYLE_BOLD, "%s", value_text(report, "name"));
    json_array_foreach (shown, index, change)
        write_change(page, change, kind_column, summary_column);
    page_end_line(page);
    return true;
}

void plan_write_text(struct page *page, const json_t *reports, const json_t *errors,
                     bool shows_unchanged)
{
    /* With nothing to do but fail, the errors say it all. */
    if (!json_is_blank(errors) && reports_count_writes(reports) == 0)
        return;
    for (size_t i = 0; i < json_array_size(reports); i++)
        plan_write_changes(page, json_array_get(reports, i), shows_unchanged);
    AUTO_FREE char *conclusion = plan_conclusion(reports, errors);
    page_line(page, STYLE_BOLD, "%s", conclusion);
}
