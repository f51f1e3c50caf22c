/* An object in a service, as a driver shows it to the engine. */
#pragma once
#include "base/memory.h"

#include <jansson.h>

enum object_state {
    OBJECT_READY,
    OBJECT_PENDING,  /* the service is working on it; nothing is written meanwhile */
    OBJECT_UNREADY,  /* at rest and open to updates, but of no use to dependents yet */
    OBJECT_FAILED,   /* it will not become ready by itself */
    OBJECT_DELETING, /* on its way out */
};

/* What a driver saw. It owns its members. */
struct object {
    json_t *identity; /* small and constant: all that is needed to read or delete it */
    char *id;         /* for people; unique within its kind and place */
    json_t *key;      /* its natural key, in the form of desired.key; NULL if it has none */
    json_t *fields;   /* in the form of desired.fields, without marks */
    json_t *view;     /* what expressions see: {spec, status}, or the whole object */
    /* NULL or empty if unmarked. For an unmarkable kind, `find` gives those of the marked object
     * that uses it or that it belongs under. */
    json_t *marks;
    json_t *memo;       /* the driver's own, such as an ETag; never stored */
    bool is_inherited;  /* a predecessor tool made it for this very stack */
    bool goes_unmarked; /* while a stack holds it, its driver tells whose it is in another way */
    /* By the service's clock, in milliseconds; 0 if it is not known. It is needed only for
     * KIND_NAME_IS_IDENTITY, and only if the object is unmarked. */
    int64_t created_at;
    enum object_state state;
    char *reason; /* why it is not ready */
};

struct object *object_copy(const struct object *object) NEVER_NULL;
void object_free(struct object *object);
DEFINE_CLEANUP(struct object, object_free)

struct object_list {
    struct object **items; /* grown with APPEND */
    size_t count;
    size_t unreadable; /* how many a search passed over, as the caller may not read them */
};

#define AUTO_OBJECTS CLEANUP(object_list_release) struct object_list

void object_list_release(struct object_list *list);
