/* The labels and annotations that kro's tools read on an instance. An instance is the parent of an
 * ApplySet (KEP-3659), and lists the kinds and namespaces of its objects. */
#pragma once
#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

#define APPLYSET_KINDS_ANNOTATION "applyset.kubernetes.io/contains-group-kinds"

struct controller;
struct document;
struct report;

/* The caller frees it. */
char *applyset_id(const json_t *instance) NEVER_NULL;
/* Whether kro may have made objects for the instance that no record of ours names. */
bool applyset_is_kros(const json_t *instance);

/* These give {labels, annotations} as the instance should have them, which the caller owns. The
 * first is for before its first pass. The second adds the objects of a plan or a result, drops
 * those that have gone, and adds those that are `recorded`, as by session_objects(). */
json_t *applyset_foreseen(const struct controller *controller, const struct document *instance)
    NEVER_NULL;
json_t *applyset_reported(const struct controller *controller, const json_t *instance,
                          const struct report *report, const json_t *recorded) NEVER_NULL;

enum bookkeeping {
    BOOKKEEPING_ALL,
    BOOKKEEPING_UNRELEASED, /* what the first release did not write, nor expressions then see */
};

/* From a kube_copy() of an instance. */
void remove_bookkeeping(json_t *instance, enum bookkeeping which);
