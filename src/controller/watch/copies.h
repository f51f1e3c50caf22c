/* The inside of `struct documents`. */
#pragma once
#include "base/table.h"
#include "controller/watch/documents.h"

#include <pthread.h>

struct documents {
    struct kube *kube;
    struct queue *queue;
    log_sink *log;

    pthread_mutex_t lock; /* for everything here */
    struct source **sources;
    size_t source_count;
    struct table copies;
};

/* The watch of one kind. */
struct source {
    struct documents *documents;
    const struct kube_resource *resource;
    char *definition;
    struct watch *watch;
    uint64_t revision;
    bool is_served;  /* its objects are this controller's to work on */
    bool is_counted; /* it has every instance of its kind */
    bool is_listing;
    bool is_complete;
    bool is_failing;
};

struct copy {
    char *key;
    struct source *source;
    char *text; /* a tenth of the size that it has when parsed */
    uint64_t version;
    struct instance instance; /* if it is one */
    bool is_ready;
    bool is_orphaning; /* kept here, as the finalizer that says so may go before a pass starts */
    bool is_listed;
    bool is_being_written; /* an event may be that write's own, so it must wait for the reply */
};

/* With the lock held. It takes what is not worth keeping out of `object`. */
void copy_fill(struct copy *copy, json_t *object);
