/* What the controller counts. Safe to use from several threads. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct metrics;

/* What is so just now. */
struct gauges {
    bool is_leader;
    size_t queue_depth;
    const json_t *census; /* see documents_census() */
};

struct metrics *metrics_new(void) NEVER_NULL;
void metrics_free(struct metrics *metrics);

void metrics_count_reconcile(struct metrics *metrics, const char *result, int64_t duration_ms);
void metrics_count_change(struct metrics *metrics, const char *action);

/* Appends all of it in Prometheus's text format. */
void metrics_write(struct metrics *metrics, const struct gauges *gauges, struct buffer *out);
