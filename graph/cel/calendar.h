/* Timestamps (RFC 3339, years 1 to 9999) and durations (as Go writes them) to and from text. */
#pragma once
#include "graph/cel/value.h"

#include <time.h>

#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
#define MINUTE_NS (60 * SECOND_NS)
#define HOUR_NS (60 * MINUTE_NS)

bool cel_timestamp_is_in_range(int64_t seconds);
/* The date and time of day in UTC. */
struct tm cel_civil_time(int64_t seconds);

bool cel_parse_timestamp(struct span text, struct cel_timestamp *ret) MUST_CHECK;
bool cel_parse_date(struct span text, struct cel_timestamp *ret) MUST_CHECK;
/* "+05:30", to seconds east of UTC. The sign is optional. */
bool cel_parse_zone_offset(struct span text, int32_t *ret) MUST_CHECK;
/* "1h30m", "-1.5s". */
bool cel_parse_duration(struct span text, int64_t *ret) MUST_CHECK;

void cel_write_timestamp(struct buffer *out, struct cel_timestamp time);
/* "1h30m0s". */
void cel_write_duration(struct buffer *out, int64_t nanoseconds);
/* "5400s". */
void cel_write_seconds(struct buffer *out, int64_t nanoseconds);
