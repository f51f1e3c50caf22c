/* What only the world outside a record can tell: that another stack reads its object, or that
 * something which has to stay lies inside it. */
#pragma once

#include "engine/execute/removal.h"

/* Retains such objects of `leaving`, whose removals have been decided. False if the run is halted,
 * as the delete of a whole stack is by a reader. */
bool keep_what_others_need(struct walk *walk, const struct record_list *leaving,
                           bool is_whole_stack);
/* Just before a delete: fails unless nothing of value is inside the object any more. */
bool check_is_emptied(struct removal_task *removal, const struct object *object, struct error *err)
    MUST_CHECK;
