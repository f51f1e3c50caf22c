#include "net/channel.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"

#include <sys/queue.h>

enum {
    IDLE_LIMIT = 128,
    /* Servers close idle connections, S3 after about 20 seconds. A request that meets the close on
     * its way has an uncertain outcome, so let go first. */
    LONGEST_IDLE_MS = 15 * 1000,
    LONGEST_POLL_MS = 60 * 1000,
};

struct channel {
    CURLM *multi; /* holds the connection */
    CURL *handle;
    char *destination;
    bool is_running;
    int64_t idle_since_ms;
    TAILQ_ENTRY(channel) link;
};

static struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(channel_list, channel) channels; /* the last used first */
    size_t count;
} idle = {PTHREAD_MUTEX_INITIALIZER, TAILQ_HEAD_INITIALIZER(idle.channels), 0};

static void start_libcurl(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
}

/* libcurl fails here only for want of memory, which is treated as in memory.h. */
static struct channel *channel_new(const char *destination)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libcurl);
    struct channel *channel = NEW(struct channel);
    *channel = (struct channel){.multi = curl_multi_init(),
                                .handle = curl_easy_init(),
                                .destination = text_copy(destination)};
    if (!channel->multi || !channel->handle)
        abort();
    curl_multi_setopt(channel->multi, CURLMOPT_MAXCONNECTS, 1L);
    return channel;
}

static void channel_free(struct channel *channel)
{
    curl_easy_cleanup(channel->handle);
    curl_multi_cleanup(channel->multi);
    free(channel->destination);
    free(channel);
}

static struct channel *leave_idle(struct channel *channel)
{
    TAILQ_REMOVE(&idle.channels, channel, link);
    idle.count--;
    return channel;
}

static struct channel *take_stale(void)
{
    WITH_LOCK(&idle.lock);
    struct channel *oldest = TAILQ_LAST(&idle.channels, channel_list);
    bool is_stale = oldest && (idle.count > IDLE_LIMIT ||
                               clock_steady_ms() - oldest->idle_since_ms > LONGEST_IDLE_MS);
    return is_stale ? leave_idle(oldest) : NULL;
}

static struct channel *take_idle(const char *destination)
{
    WITH_LOCK(&idle.lock);
    for (struct channel *at = TAILQ_FIRST(&idle.channels); at; at = TAILQ_NEXT(at, link))
        if (text_equal(at->destination, destination))
            return leave_idle(at);
    return NULL;
}

struct channel *channel_take(const char *destination)
{
    for (struct channel *stale; (stale = take_stale());)
        channel_free(stale);
    return take_idle(destination) ?: channel_new(destination);
}

void channel_give_back(struct channel *channel)
{
    channel_stop(channel);
    curl_easy_reset(channel->handle);
    WITH_LOCK(&idle.lock);
    channel->idle_since_ms = clock_steady_ms();
    TAILQ_INSERT_HEAD(&idle.channels, channel, link);
    idle.count++;
}

CURL *channel_handle(const struct channel *channel)
{
    return channel->handle;
}

bool channel_advance(struct channel *channel, CURLcode *ret)
{
    CURLMcode fault;
    if (channel->is_running) {
        fault = curl_multi_poll(channel->multi, NULL, 0, LONGEST_POLL_MS, NULL);
    } else {
        channel->is_running = true;
        fault = curl_multi_add_handle(channel->multi, channel->handle);
    }

    int count;
    fault = fault ?: curl_multi_perform(channel->multi, &count);
    const CURLMsg *ending = curl_multi_info_read(channel->multi, &count);
    if (!ending && !fault)
        return false;
    *ret = ending ? ending->data.result : CURLE_FAILED_INIT;
    channel_stop(channel);
    return true;
}

void channel_stop(struct channel *channel)
{
    if (channel->is_running)
        curl_multi_remove_handle(channel->multi, channel->handle);
    channel->is_running = false;
}

void channel_wake(struct channel *channel)
{
    curl_multi_wakeup(channel->multi);
}
