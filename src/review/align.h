/* Which items of two lists are the same. Items are compared by keys, which are arrays of texts. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Owns its members. Each has a flag for every item, which is set if the other list has it too. */
struct alignment {
    bool *is_kept;   /* of the old list */
    bool *was_there; /* of the new one */
};

#define AUTO_ALIGNMENT CLEANUP(alignment_release) struct alignment

/* With `is_ordered`, only items that keep their order count as the same. */
struct alignment alignment_of(const json_t *old_keys, const json_t *new_keys, bool is_ordered);
void alignment_release(struct alignment *alignment);
