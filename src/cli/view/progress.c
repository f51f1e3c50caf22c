#include "cli/view/progress.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/view/actions.h"
#include "cli/view/progress_lines.h"
#include "cli/view/values.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    FRAME_MS = 100,
    REMINDER_MS = 30 * 1000, /* a log that stays silent looks like a hang */
    MOST_ACTIVE_LINES = 12,
};

struct progress {
    pthread_mutex_t mutex;
    struct latch stopped;
    pthread_t ticker;

    struct page page;
    json_t *active; /* {change, since, told} for each, oldest first */
    int64_t started_ms;
    struct progress_layout layout;
    struct progress_totals totals;
};

static int64_t time_at(const json_t *entry, const char *key)
{
    return json_integer_value(json_object_get(entry, key));
}

static void start_line(struct page *page)
{
    if (page->is_live) {
        page_move_to(page, PAGE_GAP);
        return;
    }
    char stamp[16] = "";
    time_t now = time(NULL);
    struct tm parts;
    if (strftime(stamp, sizeof stamp, "%H:%M:%S", localtime_r(&now, &parts)) > 0)
        page_add(page, STYLE_PLAIN, "%s  ", stamp);
}

/* `entry` is NULL when the time is of no interest. */
static void write_change(struct page *page, struct progress_layout layout, const json_t *change,
                         const json_t *entry)
{
    start_line(page);
    progress_write_change(page, layout, change,
                          entry ? clock_steady_ms() - time_at(entry, "since") : -1);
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
    const struct progress_layout layout = progress_layout_within(progress->layout, page->width);
    buffer_add_text(&page->text, WRAP_OFF);
    size_t drawn = 0;
    const char *key;
    json_t *entry;
    json_object_foreach (progress->active, key, entry) {
        if (drawn == room)
            break;
        write_change(page, layout, json_object_get(entry, "change"), entry);
        drawn++;
    }
    progress->totals.hidden = json_object_size(progress->active) - drawn;
    progress->totals.elapsed_ms = clock_steady_ms() - progress->started_ms;
    progress_write_bar(page, &progress->totals);
    if (drawn > 0)
        buffer_printf(&page->text, "\033[%zuA", drawn);
    buffer_add_text(&page->text, "\r" WRAP_ON);

    page->column = page->padding = page->width = 0;
    page_flush(page);
    buffer_add_text(&page->text, ERASE_BELOW); /* goes out with whatever is written next */
}

static void tell(struct progress *progress, json_t *entry, bool shows_time)
{
    write_change(&progress->page, progress->layout, json_object_get(entry, "change"),
                 shows_time ? entry : NULL);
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
    progress->totals.planned = report_count_writes(plan);
    progress->layout = progress_layout_for(json_object_get(plan, "changes"));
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
    progress->totals.failed += has_failed;
    progress->totals.finished += is_done && writes;

    if (has_failed || (is_done && (writes || entry)))
        write_change(&progress->page, progress->layout, change, entry);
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
