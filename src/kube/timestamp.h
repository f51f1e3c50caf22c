/* Times as Kubernetes writes them (RFC 3339). */
#pragma once
#include <jansson.h>
#include <stdint.h>

/* As clock_to_json(), but to the microsecond, as Leases want it. */
json_t *kube_precise_timestamp(int64_t wall_ms);

/* Milliseconds since the epoch, to the second; 0 if `text` is NULL or no time. */
int64_t kube_timestamp_parse(const char *text);
