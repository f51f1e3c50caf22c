#include "cli/view/tally.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/view/values.h"

#include <unistd.h>

enum { REDRAW_MS = 100, LOG_MS = 10 * 1000 };

void tally_show(void *context, size_t objects, const char *kind)
{
    struct tally *tally = context;
    int64_t now = clock_steady_ms();
    if (now - tally->shown_at < REDRAW_MS)
        return;
    tally->shown_at = now;
    tally->logged_at = tally->logged_at ?: now;
    AUTO_FREE char *line =
        text_format("%s %zu object%s; now at %s", tally->verb, objects, plural(objects), kind);
    AUTO_PAGE page = page_for(STDERR_FILENO);
    if (page.is_live) {
        page_show_busy(line);
    } else if (now - tally->logged_at >= LOG_MS) {
        page_notice("%s", line);
        tally->logged_at = now;
    }
}

void tally_stop(struct tally *tally)
{
    if (tally->shown_at)
        page_show_busy(NULL);
}
