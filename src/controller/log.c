#include "controller/log.h"

#include "base/clock.h"
#include "kube/timestamp.h"

static void write_line(log_sink *sink, const char *level, const char *message, json_t *fields)
{
    json_auto_t *entry =
        json_pack("{s:o, s:s, s:s}", "time", kube_precise_timestamp(clock_wall_ms()), "level",
                  level, "message", message);
    json_object_update_new(entry, fields);
    AUTO_FREE char *line = json_dumps(entry, JSON_COMPACT);
    sink(line);
}

void log_info(log_sink *sink, const char *message, json_t *fields)
{
    write_line(sink, "info", message, fields);
}

void log_error(log_sink *sink, const char *message, json_t *fields)
{
    write_line(sink, "error", message, fields);
}

void log_setback(log_sink *sink, const char *message, const char *subject, const struct error *err)
{
    write_line(sink, "warning", message,
               json_pack("{s:s, s:o}", "subject", subject, "error", error_to_json(err)));
}
