/* Whatever came from a file or a service stays inside a code fence, where it can neither format,
 * link nor mention anybody. The `diff` language has code hosts colour the lines. */
#include "base/json.h"
#include "cli/view/change.h"
#include "cli/view/diagnostics.h"
#include "cli/view/plan.h"

#include <string.h>

static size_t longest_run_of_backticks(const char *text)
{
    size_t longest = 0;
    for (const char *run = text; (run = strchr(run, '`'));) {
        size_t length = strspn(run, "`");
        longest = length > longest ? length : longest;
        run += length;
    }
    return longest;
}

static void write_fenced(struct page *page, const char *language, const char *text)
{
    AUTO_BUFFER fence = {0};
    buffer_add_text(&fence, "```");
    for (size_t longest = longest_run_of_backticks(text); fence.length <= longest;)
        buffer_add_char(&fence, '`');

    page_end_line(page);
    page_line(page, STYLE_PLAIN, "%s%s", fence.data, language);
    page_add_lines(page, STYLE_PLAIN, 0, text);
    page_line(page, STYLE_PLAIN, "%s", fence.data);
}

/* Brings each sign to the margin, where `diff` looks for it. */
static char *without_margin(const char *text)
{
    AUTO_BUFFER out = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        size_t margin = strncmp(text, "  ", 2) == 0 ? 2 : 0;
        if (length > 0)
            buffer_printf(&out, "%.*s\n", (int)(length - margin), text + margin);
        text += length + (text[length] == '\n');
    }
    return buffer_take(&out);
}

static void write_problems(struct page *page, const json_t *problems, enum severity severity)
{
    if (json_is_blank(problems))
        return;
    AUTO_PAGE draft = {0};
    json_auto_t *merged = diagnostics_merge(problems);
    diagnostics_write(&draft, merged, 0, severity);
    write_fenced(page, "text", buffer_text(&draft.text));
}

void plan_write_markdown(struct page *page, const json_t *reports, const json_t *errors)
{
    AUTO_FREE char *conclusion = plan_conclusion(reports, errors);
    page_line(page, STYLE_PLAIN, "### %s", conclusion);
    write_problems(page, errors, SEVERITY_ERROR);

    size_t index;
    json_t *report;
    json_array_foreach (reports, index, report) {
        AUTO_PAGE draft = {0};
        if (plan_write_changes(&draft, report, false)) {
            AUTO_FREE char *text = without_margin(buffer_text(&draft.text));
            write_fenced(page, "diff", text);
        }
        write_problems(page, json_object_get(report, "warnings"), SEVERITY_WARNING);
    }
}
