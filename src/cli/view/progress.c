#include "cli/view/progress.h"

#include "cli/view/actions.h"
#include "cli/view/change.h"
#include "cli/view/values.h"
#include "graph/base/clock.h"
#include "graph/base/lock.h"
#include "graph/base/text.h"
#include "graph/base/thread.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    FRAME_MS = 100,
    REMINDER_MS = 30 * 1000, /* a log that stays silent looks like a hang */
    MOST_ACTIVE_LINES = 12,
    BAR_WIDTH = 24,
    ACTION_WIDTH = 12,
    TIME_WIDTH = 8,
};

struct progress {
    pthread_mutex_t mutex;
    struct latch stopped;
    pthread_t ticker;

    struct page page;
    json_t *active; /* {change, since, told} for each, oldest first */
    int64_t started_ms;
    size_t node_width;
    size_t kind_width;
    size_t total;
    size_t finished;
    size_t failed;
};

static int64_t time_at(const json_t *entry, const char *key)
{
    return json_integer_value(json_object_get(entry, key));
}

static void start_line(struct page *page)
{
    if (page->is_live) {
        page_move_to(page, 2);
        return;
    }
    char stamp[16] = "";
    time_t now = time(NULL);
    struct tm parts;
    if (strftime(stamp, sizeof stamp, "%H:%M:%S", localtime_r(&now, &parts)) > 0)
        page_add(page, STYLE_PLAIN, "%s  ", stamp);
}

/* `since_ms` is 0 when the time is of no interest. */
static void write_change(struct progress *progress, const json_t *change, int64_t since_ms)
{
    struct page *page = &progress->page;
    const struct action *action = action_of(change);
    start_line(page);
    size_t node_column = page->column + ACTION_WIDTH;
    if (value_is(change, "state", "failed"))
        page_add(page, STYLE_RED, "x failed");
    else if (value_is(change, "state", "done"))
        page_add(page, action->style, "%c %s", action->sign,
                 action->writes ? action->done : "ready");
    else
        page_add(page, STYLE_FAINT, "%c %s", action->sign, action->doing);

    page_move_to(page, node_column);
    page_add(page, STYLE_BOLD, "%s", value_text(change, "node"));
    page_start_cell(page, node_column + progress->node_width);
    page_add(page, STYLE_FAINT, "%s", value_text(change, "kind"));
    page_start_cell(page, node_column + progress->node_width + progress->kind_width);
    AUTO_FREE char *elapsed = since_ms ? duration_text(clock_steady_ms() - since_ms) : NULL;
    size_t last_column = page->column + TIME_WIDTH;
    if (elapsed)
        page_add(page, STYLE_FAINT, "%s", elapsed);

    page_start_cell(page, last_column);
    if (value_is(change, "state", "waiting"))
        page_add(page, STYLE_YELLOW, "waiting: %s", value_text(change, "waitingFor"));
    else
        page_add(page, STYLE_PLAIN, "%s", value_text(change, "id"));
    page_end_line(page);
}

static void write_bar(struct progress *progress, size_t hidden)
{
    struct page *page = &progress->page;
    size_t total = MAX(progress->total, progress->finished);
    size_t filled = total ? progress->finished * BAR_WIDTH / total : 0;
    AUTO_FREE char *elapsed = duration_text(clock_steady_ms() - progress->started_ms);

    page_add(page, STYLE_BOLD, "  %zu/%zu ", progress->finished, total);
    for (size_t i = 0; i < BAR_WIDTH; i++)
        page_add(page, i < filled ? STYLE_GREEN : STYLE_FAINT, "%s", i < filled ? "━" : "─");
    page_add(page, STYLE_PLAIN, " %s", elapsed);
    if (progress->failed)
        page_add(page, STYLE_RED, "  %zu failed", progress->failed);
    if (hidden)
        page_add(page, STYLE_FAINT, "  %zu more active", hidden);
}

/* Wide characters can still overrun the width. With wrapping off the terminal cuts those lines, so
 * the way back up is always known. */
static void draw_frame(struct progress *progress)
{
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) < 0 || window.ws_row == 0)
        window.ws_row = USHRT_MAX;
    size_t room = MIN(MOST_ACTIVE_LINES, MAX(window.ws_row, 2) - 2);

    struct page *page = &progress->page;
    page->width = window.ws_col;
    buffer_add_text(&page->text, WRAP_OFF);
    size_t drawn = 0;
    const char *key;
    json_t *entry;
    json_object_foreach (progress->active, key, entry) {
        if (drawn == room)
            break;
        write_change(progress, json_object_get(entry, "change"), time_at(entry, "since"));
        drawn++;
    }
    write_bar(progress, json_object_size(progress->active) - drawn);
    if (drawn > 0)
        buffer_printf(&page->text, "\033[%zuA", drawn);
    buffer_add_text(&page->text, "\r" WRAP_ON);

    page->column = page->padding = page->width = 0;
    page_flush(page);
    buffer_add_text(&page->text, ERASE_BELOW); /* goes out with whatever is written next */
}

static void tell(struct progress *progress, json_t *entry, bool shows_time)
{
    write_change(progress, json_object_get(entry, "change"),
                 shows_time ? time_at(entry, "since") : 0);
    json_object_set_new(entry, "told", json_integer(clock_steady_ms()));
    if (!progress->page.is_live)
        page_flush(&progress->page);
}

static void remind_of_slow_nodes(struct progress *progress)
{
    const char *key;
    json_t *entry;
    json_object_foreach (progress->active, key, entry)
        if (clock_steady_ms() - time_at(entry, "told") >= REMINDER_MS)
            tell(progress, entry, true);
}

static void *tick(void *context)
{
    struct progress *progress = context;
    while (!latch_wait(&progress->stopped, FRAME_MS)) {
        WITH_LOCK(&progress->mutex);
        if (progress->page.is_live)
            draw_frame(progress);
        else
            remind_of_slow_nodes(progress);
    }
    return NULL;
}

struct progress *progress_start(const json_t *plan)
{
    struct progress *progress = NEW(struct progress);
    progress->page = page_for(STDERR_FILENO);
    progress->active = json_object();
    progress->started_ms = clock_steady_ms();
    progress->total = report_count_writes(plan);
    progress->node_width = changes_column_width(json_object_get(plan, "changes"), "node");
    progress->kind_width = changes_column_width(json_object_get(plan, "changes"), "kind");
    progress->stopped = (struct latch)LATCH_INITIALIZER;
    pthread_mutex_init(&progress->mutex, NULL);
    progress->ticker = thread_start(tick, progress);
    return progress;
}

static void note_activity(struct progress *progress, const char *key, const json_t *change)
{
    json_t *entry = json_object_get(progress->active, key);
    bool is_new = !entry;
    if (is_new) {
        entry = json_pack("{s:I}", "since", (json_int_t)clock_steady_ms());
        json_object_set_new(progress->active, key, entry);
    }
    const char *awaited = value_text(change, "waitingFor");
    bool waits_anew = value_is(change, "state", "waiting") && !value_is(entry, "awaited", awaited);
    if (waits_anew)
        json_object_set_new(entry, "awaited", json_string(awaited));

    json_object_set_new(entry, "change", json_deep_copy(change));
    if (!progress->page.is_live && (is_new || waits_anew))
        tell(progress, entry, !is_new);
}

static void note_end(struct progress *progress, const char *key, const json_t *change)
{
    const json_t *entry = json_object_get(progress->active, key);
    bool has_failed = value_is(change, "state", "failed");
    bool is_done = value_is(change, "state", "done");
    bool writes = action_of(change)->writes;
    progress->failed += has_failed;
    progress->finished += is_done && writes;

    if (has_failed || (is_done && (writes || entry)))
        write_change(progress, change, time_at(entry, "since"));
    json_object_del(progress->active, key);
    if (!progress->page.is_live)
        page_flush(&progress->page);
}

void progress_report(struct progress *progress, const json_t *change)
{
    WITH_LOCK(&progress->mutex);
    /* A node may be deleting several superseded objects at once. */
    AUTO_FREE char *key =
        text_format("%s %s", value_text(change, "node"),
                    value_is(change, "action", "delete") ? value_text(change, "id") : "");

    if (value_is(change, "state", "working")) {
        if (action_of(change)->writes)
            note_activity(progress, key, change);
    } else if (value_is(change, "state", "waiting")) {
        note_activity(progress, key, change);
    } else {
        note_end(progress, key, change);
    }
}

void progress_stop(struct progress *progress)
{
    latch_open(&progress->stopped);
    pthread_join(progress->ticker, NULL);

    page_flush(&progress->page);
    page_release(&progress->page);
    json_decref(progress->active);
    pthread_mutex_destroy(&progress->mutex);
    free(progress);
}
