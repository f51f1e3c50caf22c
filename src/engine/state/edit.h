/* Changing a run's records. Code that only observes or decides may not include this. */
#pragma once
#include "engine/state/state.h"

/* Takes the record, and gives it a token if it has none. */
void state_add(struct state *state, struct record *record);
/* Call after changing a record. */
void state_touch(struct state *state, struct record *record);
void state_set_status(struct state *state, struct record *record, enum record_status status);
/* Says which object the record is of. Any other record of that object is merged into this one. */
void state_bind(struct state *state, struct record *record, const struct object *object);
/* Forgets `from`; whatever depended on it now depends on `to`. */
void state_merge(struct state *state, struct record *from, const struct record *to);
void state_move(struct state *state, struct record *record, const char *node);
