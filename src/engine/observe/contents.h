/* What would be deleted along with a container, such as a Namespace. */
#pragma once

#include "engine/run/run.h"

/* Start it as {0}. It owns its members. What another stack of the run is going to delete anyway is
 * left out. */
struct contents {
    struct record_list own;
    char *kept;   /* describes an object that is retained or someone else's; or NULL */
    char *nested; /* the same of one that goes with a stack nested in this one */
};
#define AUTO_CONTENTS CLEANUP(contents_release) struct contents
void contents_release(struct contents *contents);

/* Finds nothing for a kind that is no container. */
bool contents_read(struct run *run, const struct call *call, const struct record *record,
                   const struct object *object, struct contents *ret, struct error *err) MUST_CHECK;
