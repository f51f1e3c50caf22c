/* Which stacks read this one, or single objects of it. */
#pragma once

#include "engine/run/run.h"

/* For an object that a node only reads. If another stack of the store holds it, that is recorded,
 * so that the other does not delete it. */
bool readers_note(struct run *run, const struct call *call, const struct object *object,
                  struct error *err) MUST_CHECK;

/* Asks the store once a run, and sets run->readers. */
bool readers_find(struct run *run, struct error *err) MUST_CHECK;
/* After that. Refuses if another stack reads this one as a whole. */
bool readers_check_none(const struct run *run, struct error *err) MUST_CHECK;
/* Gives the name of a stack that reads the object, which may be this one, or NULL. Borrowed. */
bool readers_of(struct run *run, const struct record *record, const char **ret, struct error *err)
    MUST_CHECK;
/* Always false. `record` is NULL if it is the whole stack that is read. */
bool readers_refuse(const struct run *run, const char *reader, const struct record *record,
                    struct error *err);
