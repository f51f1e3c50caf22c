/* Durations as people write them. */
#pragma once
#include <stdint.h>

/* Reads "90s" or "1h30m". Gives 0 unless it lies between a millisecond and a year. */
int64_t duration_parse_ms(const char *text);
