#include "base/timestamp.h"

#include "base/text.h"

#include <ctype.h>
#include <time.h>

bool timestamp_parse_iso8601(const char *text, struct timestamp *ret)
{
    struct tm civil = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%d", &civil) : NULL;
    if (!rest || (*rest != 'T' && *rest != ' '))
        return false;
    rest = strptime(rest + 1, "%H:%M:%S", &civil);
    if (!rest)
        return false;

    int32_t nanoseconds = 0;
    if (*rest == '.')
        for (int32_t worth = 100000000; isdigit((unsigned char)*++rest); worth /= 10)
            nanoseconds += (*rest - '0') * worth;

    struct tm zone = {0};
    if (*rest && !text_equal(rest, "UTC") && !text_equal(strptime(rest, "%z", &zone), ""))
        return false;
    *ret =
        (struct timestamp){timegm(&civil) - zone.tm_gmtoff, nanoseconds, (int32_t)zone.tm_gmtoff};
    return true;
}
