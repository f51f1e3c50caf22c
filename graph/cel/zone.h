/* Named time zones, from the system's tzdata. The C library can only read these by changing the
 * environment, which threads cannot share. */
#pragma once
#include "graph/cel/span.h"

/* Seconds east of UTC in a zone such as "Europe/Paris" at a time; false if there is no such zone.
 */
bool cel_zone_offset(struct span name, int64_t seconds, int32_t *ret) MUST_CHECK;
