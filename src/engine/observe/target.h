/* Reaching the object of a record, which needs no manifest. */
#pragma once
#include "engine/decide/comparison.h"
#include "engine/run/run.h"

/* A call that holds on to what it points at, as a record may change while the lock is let go. */
struct target {
    struct call call;
    json_t *place;
    json_t *managed;
};

#define AUTO_TARGET CLEANUP(target_release) struct target

bool target_of_record(struct run *run, const struct record *record, struct target *ret,
                      struct error *err) MUST_CHECK;
void target_release(struct target *target);

/* Gives NULL if the object is gone, and ERROR_BUSY while it may only not be visible yet. */
bool target_read(struct run *run, const struct call *call, struct record *record,
                 struct object **ret, struct error *err) MUST_CHECK;

/* Looks for what came of an intent. If there is an object, the record is bound to it and *is_bound
 * is set, for the caller to give it a status. If there is none, the record is forgotten, unless the
 * object could yet appear. */
bool target_resolve_intent(struct run *run, struct record *intent, bool *is_bound,
                           struct error *err) MUST_CHECK;

/* By the driver's own `compare` where it has one. `last_sent` is for that, and may be NULL. */
bool target_compare(struct run *run, const struct call *call, const struct object *object,
                    const struct comparands *comparands, const json_t *last_sent,
                    struct comparison *ret, struct error *err) MUST_CHECK;

/* Whether another holder has the record's object. */
bool target_is_foreign(const struct run *run, const struct kind *kind, const struct record *record,
                       const struct object *object);
bool target_mark(struct run *run, const struct call *call, const struct object *object,
                 const json_t *marks, struct error *err) MUST_CHECK;
