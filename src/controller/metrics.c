#include "controller/metrics.h"

#include "base/file.h"
#include "base/json.h"
#include "base/lock.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const int64_t bucket_limits_ms[] = {1, 5, 25, 100, 250, 1000, 2500, 10000, 60000};

struct metrics {
    pthread_mutex_t lock;
    json_t *reconciles; /* by result */
    json_t *changes;    /* by action */
    uint64_t buckets[COUNT_OF(bucket_limits_ms)];
    uint64_t duration_count;
    int64_t duration_sum_ms;
};

struct metrics *metrics_new(void)
{
    struct metrics *metrics = NEW(struct metrics);
    *metrics = (struct metrics){
        .lock = PTHREAD_MUTEX_INITIALIZER, .reconciles = json_object(), .changes = json_object()};
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    json_decref(metrics->reconciles);
    json_decref(metrics->changes);
    free(metrics);
}

static void count(json_t *counters, const char *label)
{
    json_int_t before = json_integer_value(json_object_get(counters, label));
    json_object_set_new(counters, label, json_integer(before + 1));
}

void metrics_count_reconcile(struct metrics *metrics, const char *result, int64_t duration_ms)
{
    WITH_LOCK(&metrics->lock);
    count(metrics->reconciles, result);
    for (size_t i = 0; i < COUNT_OF(bucket_limits_ms); i++)
        metrics->buckets[i] += duration_ms <= bucket_limits_ms[i];
    metrics->duration_count++;
    metrics->duration_sum_ms += duration_ms;
}

void metrics_count_change(struct metrics *metrics, const char *action)
{
    WITH_LOCK(&metrics->lock);
    count(metrics->changes, action);
}

static void introduce(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_value(struct buffer *out, const char *name, const char *type, const char *help,
                        double value)
{
    introduce(out, name, type, help);
    buffer_printf(out, "%s %.15g\n", name, value);
}

static void write_counters(struct buffer *out, const char *name, const char *help,
                           const char *label, json_t *counters)
{
    introduce(out, name, "counter", help);
    const char *key;
    json_t *value;
    json_object_foreach (counters, key, value)
        buffer_printf(out, "%s{%s=\"%s\"} %lld\n", name, label, key, json_integer_value(value));
}

static void write_durations(const struct metrics *metrics, struct buffer *out)
{
    const char *name = "stackctl_reconcile_duration_seconds";
    introduce(out, name, "histogram", "How long one pass over a stack took.");
    for (size_t i = 0; i < COUNT_OF(bucket_limits_ms); i++)
        buffer_printf(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name,
                      (double)bucket_limits_ms[i] / 1000, metrics->buckets[i]);
    buffer_printf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, metrics->duration_count);
    buffer_printf(out, "%s_sum %.3f\n", name, (double)metrics->duration_sum_ms / 1000);
    buffer_printf(out, "%s_count %" PRIu64 "\n", name, metrics->duration_count);
}

static void write_census(const json_t *census, struct buffer *out)
{
    const char *name = "stackctl_objects";
    introduce(out, name, "gauge", "Stacks, definitions and policies that are served.");
    size_t index;
    json_t *row;
    json_array_foreach (census, index, row)
        for (int ready = 0; ready <= 1; ready++)
            buffer_printf(out, "%s{kind=\"%s\",ready=\"%s\"} %lld\n", name,
                          json_text_at(row, "kind"), ready ? "true" : "false",
                          json_integer_value(json_at(row, ready ? "ready" : "unready")));
}

static void write_process(struct buffer *out)
{
    write_value(out, "process_cpu_seconds_total", "counter", "Processor time used.",
                (double)clock() / CLOCKS_PER_SEC);
    size_t heap_bytes;
    if (memory_in_use(&heap_bytes))
        write_value(out, "stackctl_heap_bytes", "gauge", "Allocated memory that is in use.",
                    (double)heap_bytes);
    AUTO_BUFFER sizes = {0};
    struct error ignored;
    if (!file_read("/proc/self/statm", 1024, &sizes, &ignored))
        return;
    const char *resident_pages = strchrnul(buffer_text(&sizes), ' ');
    write_value(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
                strtod(resident_pages, NULL) * (double)sysconf(_SC_PAGESIZE));
}

void metrics_write(struct metrics *metrics, const struct gauges *gauges, struct buffer *out)
{
    write_value(out, "stackctl_leader", "gauge", "Whether this process is the one at work.",
                gauges->is_leader);
    write_value(out, "stackctl_queue_depth", "gauge", "Objects that are due or being reconciled.",
                (double)gauges->queue_depth);
    write_census(gauges->census, out);
    write_process(out);

    WITH_LOCK(&metrics->lock);
    write_counters(out, "stackctl_reconciles_total",
                   "Passes over a stack, by the state it reached.", "state", metrics->reconciles);
    write_counters(out, "stackctl_changes_total", "Changes made to objects.", "action",
                   metrics->changes);
    write_durations(metrics, out);
}
