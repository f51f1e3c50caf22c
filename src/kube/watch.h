/* Follows a collection for good: lists it, then watches it, through disconnects and expiry. */
#pragma once
#include "kube/discovery.h"

enum watch_event {
    WATCH_LISTING,   /* every object is about to be given anew */
    WATCH_LISTED,    /* that is over: what was not given since is gone */
    WATCH_FOLLOWING, /* changes now come as they happen, until `fail` is called */
    WATCH_CHANGED,
    WATCH_DELETED,
};

/* Borrowed until the watch is stopped. The callbacks run on the watch's own thread. */
struct watch_options {
    const struct kube_resource *resource;
    const char *selector; /* of labels; may be NULL */
    bool is_metadata_only;

    /* `object` is borrowed, may lack its managedFields, and is NULL for the first three events. */
    void (*notify)(void *context, enum watch_event event, json_t *object);
    /* It will try again by itself. */
    void (*fail)(void *context, const struct error *err);
    void *context;
};

struct watch;

struct watch *watch_start(struct kube *kube, const struct watch_options *options) NEVER_NULL;
/* No callback runs once this has returned. Accepts NULL. */
void watch_stop(struct watch *watch);
