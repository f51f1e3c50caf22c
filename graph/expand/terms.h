/* An item's readyWhen in a form that can be stored, and judged later without its stack. */
#pragma once
#include "graph/expansion.h"

/* {name, conditions: [CEL text], schema?}, which the caller owns; NULL if the item has no
 * readyWhen. The schema is only as much of the object's as gives the conditions their meaning. */
json_t *terms_of_item(const struct item *item);

/* As expansion_is_ready(). A condition that reads anything but the object is taken to hold. */
bool terms_hold(const json_t *terms, const json_t *view, struct error *err) MUST_CHECK;
