#include "cli/view/risks.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "cli/view/change.h"
#include "cli/view/values.h"

static enum risk risk_of(const json_t *access)
{
    return value_is_true(access, "public")  ? RISK_PUBLIC
           : value_is_true(access, "broad") ? RISK_BROAD
                                            : RISK_ACCESS;
}

enum risk change_risk(const json_t *change)
{
    enum risk gravest = value_is_true(change, "losesData") ? RISK_LOSS : RISK_NONE;
    size_t index;
    json_t *access;
    json_array_foreach (json_object_get(change, "access"), index, access)
        gravest = risk_of(access) > gravest ? risk_of(access) : gravest;
    return gravest;
}

static void add_entry(json_t *entries, const char *stack, const json_t *change, const char *id,
                      const char *text, enum risk risk)
{
    json_array_append_new(
        entries,
        json_pack("{ss*, ss, so, si}", "stack", stack, "node", value_text(change, "node"), "text",
                  json_sprintf("%s%s%s %s", value_text(change, "kind"), *id ? " " : "", id, text),
                  "risk", risk));
}

static void add_entries(json_t *entries, const char *stack, const json_t *change, enum risk risk)
{
    const char *id = value_text(change, "id");
    /* An ARN, a URL or an expression would push what matters out of sight. */
    const char *name = strpbrk(id, ":$") ? "" : id;
    size_t index;
    json_t *access;
    json_array_foreach (json_object_get(change, "access"), index, access)
        if (risk_of(access) == risk)
            add_entry(entries, stack, change, name, value_text(access, "text"), risk);
    if (risk != RISK_LOSS || !value_is_true(change, "losesData"))
        return;
    if (value_is(change, "action", "replace"))
        add_entry(entries, stack, change, value_text(change, "oldID"),
                  "is replaced by an empty one", risk);
    else
        add_entry(entries, stack, change, id, "is deleted", risk);
}

json_t *risk_sections(const json_t *reports)
{
    static const char *const titles[] = {[RISK_ACCESS] = "Widens access",
                                         [RISK_BROAD] = "Widens access broadly",
                                         [RISK_PUBLIC] = "Becomes public",
                                         [RISK_LOSS] = "Loses data"};
    json_t *sections = json_array();
    for (enum risk risk = RISK_ACCESS; risk <= RISK_LOSS; risk++) {
        json_auto_t *entries = json_array();
        size_t index;
        json_t *report;
        json_array_foreach (reports, index, report) {
            const char *stack = json_array_size(reports) > 1 ? value_text(report, "name") : NULL;
            const json_t *changes = json_object_get(report, "changes");
            for (size_t i = 0; i < json_array_size(changes); i++)
                add_entries(entries, stack, json_array_get(changes, i), risk);
        }
        if (!json_is_blank(entries))
            json_array_append_new(sections,
                                  json_pack("{ss, sO}", "title", titles[risk], "entries", entries));
    }
    return sections;
}

void risk_section_write(struct page *page, const json_t *section)
{
    const json_t *entries = json_object_get(section, "entries");
    const char *stack = NULL;
    size_t width = changes_column_width(entries, "node");
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        if (!text_equal(stack, json_text_at(entry, "stack"))) {
            stack = json_text_at(entry, "stack");
            page_line(page, STYLE_FAINT, "  %s", stack);
        }
        size_t indent = stack ? 4 : 2;
        page_move_to(page, indent);
        page_add(page, STYLE_BOLD, "%s", value_text(entry, "node"));
        page_start_cell(page, indent + width);
        page_line(page, STYLE_PLAIN, "%s", value_text(entry, "text"));
    }
}

void risks_write(struct page *page, const json_t *reports)
{
    json_auto_t *sections = risk_sections(reports);
    size_t index;
    json_t *section;
    json_array_foreach (sections, index, section) {
        bool is_grave = json_integer_value(json_at(section, "entries[0].risk")) > RISK_ACCESS;
        page_line(page, is_grave ? STYLE_RED : STYLE_YELLOW, "%s:", value_text(section, "title"));
        risk_section_write(page, section);
        page_end_line(page);
    }
}
