#include "cli/view/progress_lines.h"

#include "base/text.h"
#include "cli/view/actions.h"
#include "cli/view/change.h"
#include "cli/view/values.h"

#include <string.h>
#include <sys/param.h>

enum {
    ACTION_WIDTH = 12,
    SIGN_WIDTH = 2,
    TIME_WIDTH = 8,
    LEAST_NODE_WIDTH = 14,
    LEAST_REASON_WIDTH = 24,
    BAR_WIDTH = 24,
};

struct progress_layout progress_layout_for(const json_t *changes)
{
    return (struct progress_layout){.action = ACTION_WIDTH,
                                    .node = changes_column_width(changes, "node"),
                                    .kind = changes_column_width(changes, "kind")};
}

static size_t excess(struct progress_layout layout, size_t width)
{
    size_t needed =
        PAGE_GAP + layout.action + layout.node + layout.kind + TIME_WIDTH + LEAST_REASON_WIDTH;
    return width && needed > width ? needed - width : 0;
}

struct progress_layout progress_layout_within(struct progress_layout layout, size_t width)
{
    if (excess(layout, width))
        layout.kind = 0;
    if (!excess(layout, width))
        return layout;
    layout.is_narrow = true;
    layout.action = SIGN_WIDTH;
    layout.node = MAX(layout.node - MIN(layout.node, excess(layout, width)), LEAST_NODE_WIDTH);
    return layout;
}

static void write_action(struct page *page, const json_t *change, bool is_brief)
{
    const struct action_style *action = action_of(change);
    if (is_brief)
        page_add(page, STYLE_FAINT, "%c", action->sign);
    else if (value_is(change, "state", "failed"))
        page_add(page, STYLE_RED, "x failed");
    else if (value_is(change, "state", "done"))
        page_add(page, action->style, "%c %s", action->sign,
                 action->writes ? action->done : "ready");
    else
        page_add(page, STYLE_FAINT, "%c %s", action->sign, action->doing);
}

/* It is the end of a key that tells the items of a collection, or a nested stack's nodes, apart. */
static void write_ending(struct page *page, const char *key, size_t width)
{
    if (page_width(key) > width) {
        page_add(page, STYLE_BOLD, "…");
        for (uint32_t character; page_width(key) >= width;)
            key += text_decode_utf8(key, strlen(key), &character) ?: 1;
    }
    page_add(page, STYLE_BOLD, "%s", key);
}

void progress_write_change(struct page *page, struct progress_layout layout, const json_t *change,
                           int64_t elapsed_ms)
{
    size_t node_column = page->column + layout.action;
    write_action(page, change, layout.is_narrow);
    page_move_to(page, node_column);
    write_ending(page, value_text(change, "node"),
                 layout.is_narrow ? layout.node - PAGE_GAP : SIZE_MAX);
    if (layout.kind) {
        page_start_cell(page, node_column + layout.node);
        page_add(page, STYLE_FAINT, "%s", value_text(change, "kind"));
    }

    page_start_cell(page, node_column + layout.node + layout.kind);
    size_t last_column = page->column + TIME_WIDTH;
    AUTO_FREE char *elapsed = elapsed_ms < 0 ? text_copy("") : duration_text(elapsed_ms);
    page_add(page, STYLE_FAINT, "%s", elapsed);

    page_start_cell(page, last_column);
    if (value_is(change, "state", "waiting"))
        page_line(page, STYLE_YELLOW, "%s%s",
                  layout.is_narrow ? "" : "waiting: ", value_text(change, "waitingFor"));
    else
        page_line(page, STYLE_PLAIN, "%s", value_text(change, "id"));
}

static char *count_if_any(size_t count, const char *what)
{
    return count ? text_format("  %zu %s", count, what) : text_copy("");
}

void progress_write_bar(struct page *page, const struct progress_totals *totals)
{
    size_t total = MAX(totals->planned, totals->finished);
    AUTO_FREE char *elapsed = duration_text(totals->elapsed_ms);
    AUTO_FREE char *failed = count_if_any(totals->failed, "failed");
    AUTO_FREE char *hidden = count_if_any(totals->hidden, "more active");
    page_add(page, STYLE_BOLD, "  %zu/%zu ", totals->finished, total);

    size_t taken = page->column + 1 + strlen(elapsed) + strlen(failed) + strlen(hidden);
    size_t width = page->width ? MIN(BAR_WIDTH, page->width - MIN(taken, page->width)) : BAR_WIDTH;
    size_t filled = total ? totals->finished * width / total : 0;
    for (size_t i = 0; i < width; i++)
        page_add(page, i < filled ? STYLE_GREEN : STYLE_FAINT, "%s", i < filled ? "━" : "─");
    page_add(page, STYLE_PLAIN, "%s%s", width ? " " : "", elapsed);
    page_add(page, STYLE_RED, "%s", failed);
    page_add(page, STYLE_FAINT, "%s", hidden);
}
