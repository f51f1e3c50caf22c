#include "net/pool.h"

#include "graph/base/lock.h"

#include <signal.h>

enum { IDLE_CONNECTION_LIMIT = 128, LONGEST_POLL_MS = 60000 };

enum stage { STAGE_NEW, STAGE_RUNNING, STAGE_ABORTED };

struct entry {
    struct pool_job *job;
    enum stage stage;
};

static struct {
    pthread_once_t once;
    CURLM *multi;
    pthread_mutex_t mutex; /* guards the entries */
    struct entry *entries;
    size_t entry_count;
} pool = {.once = PTHREAD_ONCE_INIT, .mutex = PTHREAD_MUTEX_INITIALIZER};

static void finish(struct entry *entry, CURLcode result)
{
    struct pool_job *job = entry->job;
    *entry = pool.entries[--pool.entry_count];
    curl_multi_remove_handle(pool.multi, job->handle);
    job->finished(job, result);
}

static struct entry *entry_of(const CURL *handle)
{
    for (size_t i = 0; i < pool.entry_count; i++)
        if (pool.entries[i].job->handle == handle)
            return &pool.entries[i];
    return NULL;
}

static void start_and_abort_jobs(void)
{
    WITH_LOCK(&pool.mutex);
    /* Backwards, as finishing an entry moves the last one into its place. */
    for (size_t i = pool.entry_count; i-- > 0;) {
        struct entry *entry = &pool.entries[i];
        if (entry->stage == STAGE_ABORTED)
            finish(entry, CURLE_ABORTED_BY_CALLBACK);
        else if (entry->stage == STAGE_NEW && curl_multi_add_handle(pool.multi, entry->job->handle))
            finish(entry, CURLE_FAILED_INIT);
        else
            entry->stage = STAGE_RUNNING;
    }
}

static void collect_finished_jobs(void)
{
    WITH_LOCK(&pool.mutex);
    int remaining;
    const CURLMsg *message;
    while ((message = curl_multi_info_read(pool.multi, &remaining))) {
        struct entry *entry = entry_of(message->easy_handle);
        if (entry && message->msg == CURLMSG_DONE)
            finish(entry, message->data.result);
    }
}

static void *drive(void *unused)
{
    for (;;) {
        int running;
        start_and_abort_jobs();
        curl_multi_perform(pool.multi, &running);
        collect_finished_jobs();
        curl_multi_poll(pool.multi, NULL, 0, LONGEST_POLL_MS, NULL);
    }
    return NULL;
}

/* These fail only for want of memory, which is treated as in memory.h. */
static void start(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
    pool.multi = curl_multi_init();
    curl_multi_setopt(pool.multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTION_LIMIT);

    /* Signals are the program's business, and a closed socket must not raise SIGPIPE. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (!pool.multi || pthread_create(&thread, NULL, drive, NULL) != 0)
        abort();
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

CURL *pool_new_handle(void)
{
    pthread_once(&pool.once, start);
    CURL *handle = curl_easy_init();
    if (!handle)
        abort();
    return handle;
}

void pool_add(struct pool_job *job)
{
    WITH_LOCK(&pool.mutex);
    *APPEND(pool.entries, pool.entry_count) = (struct entry){job, STAGE_NEW};
    curl_multi_wakeup(pool.multi);
}

void pool_abort(struct pool_job *job)
{
    WITH_LOCK(&pool.mutex);
    struct entry *entry = entry_of(job->handle);
    if (!entry)
        return;
    entry->stage = STAGE_ABORTED;
    curl_multi_wakeup(pool.multi);
}
