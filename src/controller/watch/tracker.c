#include "controller/watch/tracker.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "kube/selector.h"
#include "kube/watch.h"

#include <string.h>

enum { CONTENT_LIFE_MS = 10 * 1000 };

struct tracker {
    struct kube *kube;
    struct queue *queue;
    log_sink *log;

    pthread_mutex_t lock; /* for everything in this file */
    struct feed **feeds;
    size_t feed_count;
    struct table followers;
};

/* The watch of one kind. */
struct feed {
    struct tracker *tracker;
    const struct kube_resource *resource;
    struct watch *watch;
    bool is_live;
    bool is_failing;
    struct table entries;
    struct selection *selections;
    size_t selection_count;
};

/* An object that exists, or that some stack looks for. */
struct entry {
    char *key;
    struct feed *feed;
    uint64_t version; /* these three are the watch's word */
    bool exists;
    bool is_listed;

    char *content; /* JSON, or NULL */
    uint64_t content_version;
    int64_t content_used_ms;

    struct tie *ties;
    size_t tie_count;
};

/* One stack. */
struct follower {
    struct kube_observer observer;
    struct tracker *tracker;
    char *key;
    bool is_running;
    bool is_behind; /* something happened during the run that calls for another */
    bool has_lost_sight;
    struct entry **entries;
    size_t entry_count;
    size_t selection_count;
};

struct tie {
    struct follower *follower;
    uint64_t seen;   /* the version that the follower last saw; 0 if it saw none */
    bool is_used;    /* in the present run */
    bool is_stirred; /* by an event during the run, which may prove to be the run's own doing */
};

struct selection {
    struct follower *follower;
    char *namespace; /* NULL is all */
    json_t *selector;
};

static char *key_of(const char *namespace, const char *name)
{
    return text_format("%s/%s", namespace ?: "", name ?: "");
}

static struct entry *entry_for(struct feed *feed, const char *key)
{
    struct entry *entry = table_get(&feed->entries, key);
    if (!entry) {
        entry = NEW(struct entry);
        *entry = (struct entry){.key = text_copy(key), .feed = feed};
        table_put(&feed->entries, entry->key, entry);
    }
    return entry;
}

static void drop_content(struct entry *entry)
{
    free(TAKE(entry->content));
}

static void drop_if_idle(struct entry *entry)
{
    if (entry->tie_count)
        return;
    drop_content(entry);
    free(TAKE(entry->ties));
    if (entry->exists)
        return;
    table_remove(&entry->feed->entries, entry->key);
    free(entry->key);
    free(entry);
}

static bool is_news(const struct entry *entry, const struct tie *tie)
{
    return entry->version > tie->seen && (entry->exists || tie->seen);
}

static void wake(struct follower *follower)
{
    if (follower->is_running)
        follower->is_behind = true;
    else
        queue_add(follower->tracker->queue, follower->key);
}

static void take_change(struct feed *feed, const json_t *object, bool exists)
{
    AUTO_FREE char *key = key_of(kube_namespace(object), kube_name(object));
    struct entry *entry = entry_for(feed, key);
    bool is_repeat = entry->exists == exists && entry->version == kube_version(object);
    entry->version = kube_version(object);
    entry->exists = entry->is_listed = exists;
    for (size_t i = 0; i < entry->tie_count; i++) {
        struct tie *tie = &entry->ties[i];
        if (tie->follower->is_running)
            tie->is_stirred = true;
        else if (is_news(entry, tie))
            wake(tie->follower);
    }
    drop_if_idle(entry);

    for (size_t i = 0; exists && !is_repeat && i < feed->selection_count; i++) {
        const struct selection *selection = &feed->selections[i];
        if ((!selection->namespace || text_equal(selection->namespace, kube_namespace(object))) &&
            selector_matches(selection->selector, json_at(object, "metadata.labels")))
            wake(selection->follower);
    }
}

static void begin_listing(struct entry *entry)
{
    entry->is_listed = false;
    drop_content(entry);
}

static void end_listing(struct entry *entry)
{
    if (entry->is_listed)
        return;
    entry->exists = false;
    drop_content(entry);
    for (size_t i = 0; i < entry->tie_count; i++)
        if (entry->ties[i].seen)
            wake(entry->ties[i].follower);
    drop_if_idle(entry);
}

static void for_each_entry(struct feed *feed, void (*visit)(struct entry *entry))
{
    AUTO_FREE struct entry **entries = (struct entry **)table_values(&feed->entries);
    for (struct entry **entry = entries; *entry; entry++)
        visit(*entry);
}

static void take_event(void *context, enum watch_event event, json_t *object)
{
    struct feed *feed = context;
    WITH_LOCK(&feed->tracker->lock);
    switch (event) {
    case WATCH_LISTING:
        feed->is_live = false;
        for_each_entry(feed, begin_listing);
        break;
    case WATCH_LISTED:
        for_each_entry(feed, end_listing);
        break;
    case WATCH_FOLLOWING:
        feed->is_live = true;
        feed->is_failing = false;
        break;
    case WATCH_CHANGED:
    case WATCH_DELETED:
        take_change(feed, object, event == WATCH_CHANGED);
        break;
    }
}

static void take_failure(void *context, const struct error *err)
{
    struct feed *feed = context;
    WITH_LOCK(&feed->tracker->lock);
    if (!feed->is_failing)
        log_setback(feed->tracker->log, "cannot watch", feed->resource->plural, err);
    feed->is_live = false;
    feed->is_failing = true;
}

static struct feed *feed_for(struct follower *follower, const struct kube_resource *resource)
{
    struct tracker *tracker = follower->tracker;
    for (size_t i = 0; i < tracker->feed_count; i++) {
        if (tracker->feeds[i]->resource == resource) {
            follower->has_lost_sight |= tracker->feeds[i]->is_failing;
            return tracker->feeds[i];
        }
    }
    struct feed *feed = *APPEND(tracker->feeds, tracker->feed_count) = NEW(struct feed);
    *feed = (struct feed){.tracker = tracker, .resource = resource};
    feed->watch = watch_start(tracker->kube, &(struct watch_options){.resource = resource,
                                                                     .is_metadata_only = true,
                                                                     .notify = take_event,
                                                                     .fail = take_failure,
                                                                     .context = feed});
    follower->has_lost_sight = true; /* it may never come to life */
    return feed;
}

static struct tie *find_tie(const struct entry *entry, const struct follower *follower)
{
    for (size_t i = 0; i < entry->tie_count; i++)
        if (entry->ties[i].follower == follower)
            return &entry->ties[i];
    return NULL;
}

static struct entry *tie_to(struct follower *follower, const struct kube_resource *resource,
                            const char *namespace, const char *name)
{
    AUTO_FREE char *key = key_of(namespace, name);
    struct entry *entry = entry_for(feed_for(follower, resource), key);
    struct tie *tie = find_tie(entry, follower);
    if (!tie) {
        tie = APPEND(entry->ties, entry->tie_count);
        tie->follower = follower;
        *APPEND(follower->entries, follower->entry_count) = entry;
    }
    tie->is_used = true;
    entry->content_used_ms = clock_steady_ms();
    return entry;
}

static bool recall(struct kube_observer *observer, const struct kube_resource *resource,
                   const char *namespace, const char *name, json_t **ret)
{
    struct follower *follower = (struct follower *)observer;
    AUTO_FREE char *content = NULL;
    {
        WITH_LOCK(&follower->tracker->lock);
        const struct entry *entry = tie_to(follower, resource, namespace, name);
        if (!ret || !entry->feed->is_live)
            return false;
        if (entry->content && entry->content_version >= entry->version)
            content = text_copy(entry->content);
        else if (entry->exists)
            return false;
    }
    *ret = content ? json_loads(content, JSON_ALLOW_NUL, NULL) : NULL;
    return true;
}

static void saw(struct kube_observer *observer, const struct kube_resource *resource,
                const char *namespace, const char *name, const json_t *object)
{
    struct follower *follower = (struct follower *)observer;
    uint64_t version = kube_version(object);
    WITH_LOCK(&follower->tracker->lock);
    struct entry *entry = tie_to(follower, resource, namespace, name);
    struct tie *tie = find_tie(entry, follower);
    /* An object from a list was not tied beforehand, so its events may have come unheard. */
    tie->is_stirred |= object && entry->version > version;
    tie->seen = version;
    if (object && entry->content && entry->content_version >= version)
        return;
    drop_content(entry);
    entry->content = version ? json_dumps(object, JSON_COMPACT) : NULL;
    entry->content_version = version;
}

static void select_all(struct kube_observer *observer, const struct kube_resource *resource,
                       const char *namespace, const json_t *selector)
{
    struct follower *follower = (struct follower *)observer;
    WITH_LOCK(&follower->tracker->lock);
    struct feed *feed = feed_for(follower, resource);
    *APPEND(feed->selections, feed->selection_count) = (struct selection){
        follower, namespace ? text_copy(namespace) : NULL, json_deep_copy(selector)};
    follower->selection_count++;
}

static void lose_sight(struct kube_observer *observer)
{
    struct follower *follower = (struct follower *)observer;
    WITH_LOCK(&follower->tracker->lock);
    follower->has_lost_sight = true;
}

static void drop_selections(struct follower *follower)
{
    for (size_t f = 0; follower->selection_count; f++) {
        struct feed *feed = follower->tracker->feeds[f];
        for (size_t i = feed->selection_count; i-- > 0;) {
            if (feed->selections[i].follower != follower)
                continue;
            free(feed->selections[i].namespace);
            json_decref(feed->selections[i].selector);
            feed->selections[i] = feed->selections[--feed->selection_count];
            follower->selection_count--;
        }
    }
}

struct kube_observer *tracker_begin(struct tracker *tracker, const char *key)
{
    WITH_LOCK(&tracker->lock);
    struct follower *follower = table_get(&tracker->followers, key);
    if (!follower) {
        follower = NEW(struct follower);
        *follower = (struct follower){.observer = {recall, saw, select_all, lose_sight},
                                      .tracker = tracker,
                                      .key = text_copy(key)};
        table_put(&tracker->followers, follower->key, follower);
    }
    drop_selections(follower);
    follower->is_running = true;
    follower->is_behind = follower->has_lost_sight = false;
    return &follower->observer;
}

static void settle_ties(struct follower *follower)
{
    for (size_t i = follower->entry_count; i-- > 0;) {
        struct entry *entry = follower->entries[i];
        struct tie *tie = find_tie(entry, follower);
        if (tie->is_used) {
            follower->is_behind |= tie->is_stirred && is_news(entry, tie);
            tie->is_used = tie->is_stirred = false;
            continue;
        }
        *tie = entry->ties[--entry->tie_count];
        follower->entries[i] = follower->entries[--follower->entry_count];
        drop_if_idle(entry);
    }
}

void tracker_drop_contents(struct kube_observer *observer)
{
    struct follower *follower = (struct follower *)observer;
    WITH_LOCK(&follower->tracker->lock);
    for (size_t i = 0; i < follower->entry_count; i++)
        if (follower->entries[i]->tie_count == 1)
            drop_content(follower->entries[i]);
}

bool tracker_end(struct kube_observer *observer)
{
    struct follower *follower = (struct follower *)observer;
    WITH_LOCK(&follower->tracker->lock);
    settle_ties(follower);
    follower->is_running = false;
    if (follower->is_behind)
        wake(follower);

    bool sees_all = !follower->has_lost_sight;
    if (!follower->entry_count && !follower->selection_count) {
        table_remove(&follower->tracker->followers, follower->key);
        free((void *)follower->entries);
        free(follower->key);
        free(follower);
    }
    return sees_all;
}

bool tracker_read(struct kube_observer *observer, const struct kube_resource *resource,
                  const char *namespace, const char *name, json_t **ret, struct error *err)
{
    struct kube *kube = ((struct follower *)observer)->tracker->kube;
    AUTO_FREE char *path = kube_path(resource, namespace, name);
    if (!recall(observer, resource, namespace, name, ret) &&
        !kube_get(kube, &(struct kube_request){.path = path}, ret, err))
        return false;
    saw(observer, resource, namespace, name, *ret);
    return true;
}

static void drop_old_content(struct entry *entry)
{
    if (entry->content && clock_steady_ms() - entry->content_used_ms > CONTENT_LIFE_MS)
        drop_content(entry);
}

void tracker_trim(struct tracker *tracker)
{
    WITH_LOCK(&tracker->lock);
    for (size_t i = 0; i < tracker->feed_count; i++)
        for_each_entry(tracker->feeds[i], drop_old_content);
}

struct tracker *tracker_new(struct kube *kube, struct queue *queue, log_sink *log)
{
    struct tracker *tracker = NEW(struct tracker);
    *tracker = (struct tracker){kube, queue, log, .lock = PTHREAD_MUTEX_INITIALIZER};
    return tracker;
}

static void drop_entry(struct entry *entry)
{
    entry->exists = false;
    drop_if_idle(entry);
}

void tracker_free(struct tracker *tracker)
{
    for (size_t i = 0; i < tracker->feed_count; i++)
        watch_stop(tracker->feeds[i]->watch);

    /* A run that looks at nothing leaves nothing behind. */
    AUTO_FREE struct follower **followers = (struct follower **)table_values(&tracker->followers);
    for (struct follower **follower = followers; *follower; follower++)
        tracker_end(tracker_begin(tracker, (*follower)->key));
    table_release(&tracker->followers);

    for (size_t i = 0; i < tracker->feed_count; i++) {
        for_each_entry(tracker->feeds[i], drop_entry);
        table_release(&tracker->feeds[i]->entries);
        free(tracker->feeds[i]->selections);
        free(tracker->feeds[i]);
    }
    free((void *)tracker->feeds);
    free(tracker);
}
