/* Whatever came from a file or a service stays inside a code fence, where it can neither format,
 * link nor mention anybody. The `diff` language has code hosts colour the lines. */
#include "base/json.h"
#include "base/text.h"
#include "cli/view/change.h"
#include "cli/view/diagnostics.h"
#include "cli/view/plan.h"
#include "cli/view/risks.h"
#include "cli/view/values.h"

#include <string.h>
#include <sys/param.h>

/* A comment on GitHub holds 65,536 characters. This leaves some for what a pipeline adds. */
enum { LARGEST_COMMENT = 60000, ROOM_FOR_NOTICE = 500, ROOM_FOR_LINE = 100 };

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

/* Brings each node's sign to the margin, where `diff` looks for it. The sign of a line beneath it
 * moves there too. */
static char *without_margin(const char *text)
{
    AUTO_BUFFER out = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        size_t margin = strncmp(text, "  ", 2) == 0 ? 2 : 0;
        size_t indent = strspn(text, " ");
        if (indent > margin && (text[indent] == '+' || text[indent] == '-'))
            buffer_printf(&out, "%c%*s%.*s\n", text[indent], (int)(indent - margin), "",
                          (int)(length - indent - 1), text + indent + 1);
        else if (length > 0)
            buffer_printf(&out, "%.*s\n", (int)(length - margin), text + margin);
        text += length + (text[length] == '\n');
    }
    return buffer_take(&out);
}

/* Writes as many whole lines as leave the page within `limit` bytes, and counts the others. */
static size_t write_within(struct page *page, const char *language, const char *text, size_t limit)
{
    size_t used = page->text.length + 2 * longest_run_of_backticks(text) + ROOM_FOR_LINE;
    size_t length = MIN(strlen(text), limit > used ? limit - used : 0);
    while (length > 0 && text[length - 1] != '\n')
        length--;
    AUTO_FREE char *part = text_copy_part(text, length);
    if (length > 0)
        write_fenced(page, language, part);
    size_t left_out = 0;
    for (text += length; *text; text++)
        left_out += *text == '\n';
    return left_out;
}

static size_t write_problems(struct page *page, const json_t *problems, enum severity severity,
                             size_t limit)
{
    AUTO_PAGE draft = {0};
    json_auto_t *merged = diagnostics_merge(problems);
    diagnostics_write(&draft, merged, 0, severity);
    return write_within(page, "text", buffer_text(&draft.text), limit);
}

/* Returns the number of lines that did not fit. */
static size_t write_stacks(struct page *page, const struct plan_view *view, size_t limit)
{
    size_t left_out = write_problems(page, view->errors, SEVERITY_ERROR, limit);
    size_t index;
    json_t *report;
    json_array_foreach (view->reports, index, report) {
        AUTO_PAGE draft = {0};
        plan_write_changes(&draft, view, report);
        AUTO_FREE char *text = without_margin(buffer_text(&draft.text));
        left_out += write_within(page, "diff", text, limit) +
                    write_problems(page, json_at(report, "warnings"), SEVERITY_WARNING, limit);
    }
    return left_out;
}

/* The gravest come first here, so that they are the last to be cut. */
static size_t write_risks(struct page *page, const json_t *reports, size_t limit)
{
    json_auto_t *sections = risk_sections(reports);
    size_t left_out = 0;
    for (size_t i = json_array_size(sections); i-- > 0;) {
        AUTO_PAGE draft = {0};
        risk_section_write(&draft, json_array_get(sections, i));
        page_end_line(page);
        page_line(page, STYLE_PLAIN, "#### %s", value_text(json_array_get(sections, i), "title"));
        left_out += write_within(page, "text", buffer_text(&draft.text), limit);
    }
    return left_out;
}

void plan_write_markdown(struct page *page, const struct plan_view *view)
{
    AUTO_PAGE risks = {0}, stacks = {0};
    size_t left_out = write_risks(&risks, view->reports, LARGEST_COMMENT * 2 / 3);
    size_t limit = LARGEST_COMMENT - ROOM_FOR_NOTICE - risks.text.length;
    size_t cut = write_stacks(&stacks, view, limit);
    bool loses_fields = cut && !view->is_summary;
    if (loses_fields) {
        buffer_truncate(&stacks.text, 0);
        cut = write_stacks(
            &stacks, &(struct plan_view){view->reports, view->errors, .is_summary = true}, limit);
    }
    left_out += cut;

    AUTO_FREE char *conclusion =
        view->totals ? text_copy(view->totals) : plan_conclusion(view->reports, view->errors);
    page_line(page, STYLE_PLAIN, "### %s", conclusion);
    if (loses_fields || left_out) {
        page_end_line(page);
        page_add(page, STYLE_PLAIN, "**This plan was cut to fit a comment.** ");
        if (loses_fields)
            page_add(page, STYLE_PLAIN, "The fields are left out. ");
        if (left_out)
            page_add(page, STYLE_PLAIN, "%zu line%s did not fit. ", left_out, plural(left_out));
        page_line(page, STYLE_PLAIN, "The text and HTML formats have all of it.");
    }
    buffer_add_text(&page->text, buffer_text(&stacks.text));
    buffer_add_text(&page->text, buffer_text(&risks.text));
}
