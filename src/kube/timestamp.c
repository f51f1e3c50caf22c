#include "kube/timestamp.h"

#include "base/clock.h"

#include <string.h>

json_t *kube_precise_timestamp(int64_t wall_ms)
{
    json_auto_t *rounded = clock_to_json(wall_ms);
    return rounded ? json_sprintf("%.*s.%03d000Z", (int)json_string_length(rounded) - 1,
                                  json_string_value(rounded), (int)(wall_ms % 1000))
                   : NULL;
}

int64_t kube_timestamp_parse(const char *text)
{
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%FT%T", &parts) : NULL;
    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &parts))
        return 0;
    long offset = parts.tm_gmtoff;
    return (int64_t)(timegm(&parts) - offset) * 1000;
}
