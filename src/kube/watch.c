#include "kube/watch.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"
#include "kube/client.h"
#include "net/url.h"

#include <string.h>

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 10 * 1000,
    SHORTEST_STREAM_SECONDS = 5 * 60,
    STREAM_GRACE_SECONDS = 30, /* past which a silent connection is taken for dead */
};

struct watch {
    struct kube *kube;
    struct watch_options options;
    char *path;
    char *version; /* to go on from; NULL calls for a new list */

    pthread_t thread;
    struct latch stopping;
    pthread_mutex_t stream_lock;
    struct http_stream *stream;
};

static void go_on_from(struct watch *watch, const json_t *object)
{
    const char *version = json_text_at(object, "metadata.resourceVersion");
    free(watch->version);
    watch->version = version ? text_copy(version) : NULL;
}

static void take_page(void *context, json_t *page)
{
    struct watch *watch = context;
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(page, "items"), index, item)
        watch->options.notify(watch->options.context, WATCH_CHANGED, item);
    go_on_from(watch, page);
}

static bool list(struct watch *watch, struct error *err)
{
    struct kube_request request = {
        .path = watch->path,
        .selector = watch->options.selector,
        .accept = watch->options.is_metadata_only ? KUBE_METADATA_LIST : NULL,
        .is_sent_once = true,
    };
    watch->options.notify(watch->options.context, WATCH_LISTING, NULL);
    if (!kube_list_pages(watch->kube, &request, take_page, watch, err)) {
        go_on_from(watch, NULL);
        return false;
    }
    watch->options.notify(watch->options.context, WATCH_LISTED, NULL);
    return watch->version || error_set(err, ERROR_FAILED, "the list has no resourceVersion");
}

static bool take_event(struct watch *watch, const char *line, struct error *err)
{
    json_auto_t *event = json_loads(line, JSON_ALLOW_NUL, NULL);
    const char *type = json_text_at(event, "type");
    json_t *object = json_object_get(event, "object");
    if (!type)
        return error_set(err, ERROR_UNAVAILABLE, "the watch was cut off");
    if (text_equal(type, "ERROR")) {
        go_on_from(watch, NULL);
        return kube_refuse((int)json_integer_value(json_at(object, "code")), object, err);
    }
    go_on_from(watch, object);
    if (!text_equal(type, "BOOKMARK"))
        watch->options.notify(watch->options.context,
                              text_equal(type, "DELETED") ? WATCH_DELETED : WATCH_CHANGED, object);
    return true;
}

static bool read_events(struct watch *watch, struct http_stream *stream, struct error *err)
{
    int status;
    if (!http_stream_status(stream, &status, err))
        return false;
    if (status != 200) {
        /* The list that follows renews the credentials, or gives the server's reason. */
        go_on_from(watch, NULL);
        return kube_refuse(status, NULL, err);
    }
    watch->options.notify(watch->options.context, WATCH_FOLLOWING, NULL);
    for (;;) {
        AUTO_FREE char *line = NULL;
        if (!http_stream_line(stream, &line, err))
            return false;
        if (!line)
            return true;
        if (!take_event(watch, line, err))
            return false;
    }
}

static void set_stream(struct watch *watch, struct http_stream *stream)
{
    WITH_LOCK(&watch->stream_lock);
    watch->stream = stream;
    if (stream && latch_is_open(&watch->stopping))
        http_stream_cancel(stream);
}

static bool follow(struct watch *watch, struct error *err)
{
    int64_t seconds = (int64_t)(SHORTEST_STREAM_SECONDS * (1 + random_fraction()));
    AUTO_BUFFER query = {0};
    buffer_printf(&query, "watch=true&allowWatchBookmarks=true&timeoutSeconds=%d", (int)seconds);
    url_add_parameter(&query, "resourceVersion", watch->version);
    struct kube_request request = {
        .path = watch->path,
        .query = query.data,
        .selector = watch->options.selector,
        .accept = watch->options.is_metadata_only ? KUBE_METADATA : NULL,
        .timeout_ms = (seconds + STREAM_GRACE_SECONDS) * 1000,
    };
    CLEANUP(http_stream_close_at) struct http_stream *stream = NULL;
    if (!kube_stream_open(watch->kube, &request, &stream, err))
        return false;

    set_stream(watch, stream);
    bool has_ended_well = read_events(watch, stream, err);
    set_stream(watch, NULL);
    return has_ended_well;
}

static void *run(void *context)
{
    struct watch *watch = context;
    unsigned quick_endings = 0;
    do {
        int64_t started_ms = clock_steady_ms();
        struct error err;
        bool is_well = (watch->version || list(watch, &err)) && follow(watch, &err);
        bool has_expired = !is_well && err.kind == ERROR_CONFLICT;
        if (!is_well && !has_expired && !latch_is_open(&watch->stopping))
            watch->options.fail(watch->options.context, &err);
        quick_endings = clock_steady_ms() - started_ms < LONGEST_PAUSE_MS ? quick_endings + 1 : 0;
    } while (!latch_wait(&watch->stopping,
                         clock_backoff_ms(quick_endings, FIRST_PAUSE_MS, LONGEST_PAUSE_MS)));
    return NULL;
}

struct watch *watch_start(struct kube *kube, const struct watch_options *options)
{
    struct watch *watch = NEW(struct watch);
    *watch = (struct watch){.kube = kube,
                            .options = *options,
                            .path = kube_path(options->resource, NULL, NULL),
                            .stopping = LATCH_INITIALIZER,
                            .stream_lock = PTHREAD_MUTEX_INITIALIZER};
    watch->thread = thread_start(run, watch);
    return watch;
}

static void cancel_stream(struct watch *watch)
{
    WITH_LOCK(&watch->stream_lock);
    if (watch->stream)
        http_stream_cancel(watch->stream);
}

void watch_stop(struct watch *watch)
{
    if (!watch)
        return;
    latch_open(&watch->stopping);
    cancel_stream(watch);
    pthread_join(watch->thread, NULL);
    free(watch->version);
    free(watch->path);
    free(watch);
}
