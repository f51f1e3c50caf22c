/* Reaching the object of a record, which needs no manifest. */
#pragma once
#include "engine/decide/node.h"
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
bool target_read(struct run *run, const struct call *call, const struct record *record,
                 struct object **ret, struct error *err) MUST_CHECK;

/* Whether the object lacks the marks that its record calls for. */
bool target_has_wrong_marks(const struct run *run, const struct current *current);

/* Whether a create of ours may have made the object, although no marks show on it yet. */
bool target_may_hide_marks(const struct kind *kind, const struct object *object);
/* Gives what came of an intent, or NULL if nothing is to be seen. */
bool target_find_intent(struct run *run, const struct record *intent, struct object **ret,
                        struct error *err) MUST_CHECK;

/* By the driver's own `compare` where it has one. `last_sent` is for that, and may be NULL. */
bool target_compare(struct run *run, const struct call *call, const struct object *object,
                    const struct comparands *comparands, const json_t *last_sent,
                    struct comparison *ret, struct error *err) MUST_CHECK;

/* The driver's `find`, with a warning if it had to pass over some objects. */
bool target_find(struct run *run, const struct call *call, const struct query *query,
                 struct object_list *found, struct error *err) MUST_CHECK;
void warn_of_unreadable(struct run *run, const struct call *call, const struct object_list *found);
