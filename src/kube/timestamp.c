#include "kube/timestamp.h"

#include <string.h>
#include <time.h>

#define DATE_AND_TIME "%Y-%m-%dT%H:%M:%S"

static json_t *format(int64_t wall_ms, const char *fraction)
{
    time_t seconds = wall_ms / 1000;
    struct tm parts;
    char text[32];
    if (!strftime(text, sizeof(text), DATE_AND_TIME, gmtime_r(&seconds, &parts)))
        return NULL;
    return json_sprintf("%s%sZ", text, fraction);
}

json_t *kube_timestamp(int64_t wall_ms)
{
    return format(wall_ms, "");
}

json_t *kube_precise_timestamp(int64_t wall_ms)
{
    char fraction[16];
    (void)snprintf(fraction, sizeof(fraction), ".%03d000", (int)(wall_ms % 1000));
    return format(wall_ms, fraction);
}

int64_t kube_timestamp_parse(const char *text)
{
    struct tm parts = {0};
    const char *rest = text ? strptime(text, DATE_AND_TIME, &parts) : NULL;
    if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &parts))
        return 0;
    long offset = parts.tm_gmtoff;
    return (int64_t)(timegm(&parts) - offset) * 1000;
}
