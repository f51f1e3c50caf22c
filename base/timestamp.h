/* Reads a date and time of day, for CEL, AWS and Kubernetes alike. */
#pragma once
#include "base/memory.h"

#include <stdint.h>

struct timestamp {
    int64_t seconds; /* since the Unix epoch */
    int32_t nanoseconds;
    int32_t zone_offset; /* in seconds east of UTC */
};

/* RFC 3339, such as "2030-01-02T03:04:05.6Z", and the looser forms that AWS's tools write: a space
 * for the T, and a zone of "+0100", "UTC" or none. A day that its month lacks is carried into the
 * next. False for NULL. */
bool timestamp_parse_iso8601(const char *text, struct timestamp *ret) MUST_CHECK;
