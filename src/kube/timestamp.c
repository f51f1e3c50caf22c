#include "kube/timestamp.h"

#include "base/clock.h"
#include "base/timestamp.h"

json_t *kube_precise_timestamp(int64_t wall_ms)
{
    json_auto_t *rounded = clock_to_json(wall_ms);
    return rounded ? json_sprintf("%.*s.%03d000Z", (int)json_string_length(rounded) - 1,
                                  json_string_value(rounded), (int)(wall_ms % 1000))
                   : NULL;
}

int64_t kube_timestamp_parse(const char *text)
{
    struct timestamp time;
    return timestamp_parse_iso8601(text, &time) ? time.seconds * 1000 : 0;
}
