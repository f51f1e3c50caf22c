/* Lets the controller follow what a stack looks at, and answer from what it has been told. Called
 * from several threads. `namespace` is NULL for a cluster-scoped object. */
#pragma once
#include "kube/discovery.h"

struct kube_observer {
    /* Comes before each read of an object. If `ret` is given and the object is known, it is set
     * (to NULL for one that does not exist) and the result is true. */
    bool (*recall)(struct kube_observer *observer, const struct kube_resource *resource,
                   const char *namespace, const char *name, json_t **ret);
    /* What a read or a write showed; NULL if the object does not exist. */
    void (*saw)(struct kube_observer *observer, const struct kube_resource *resource,
                const char *namespace, const char *name, const json_t *object);
    /* Comes before each list. A NULL namespace is all of them. */
    void (*select)(struct kube_observer *observer, const struct kube_resource *resource,
                   const char *namespace, const json_t *selector);
    /* The stack rests on something that no watch of this cluster will tell of. */
    void (*lose_sight)(struct kube_observer *observer);
};
