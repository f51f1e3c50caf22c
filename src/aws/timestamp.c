#include "aws/timestamp.h"

#include "base/text.h"
#include "base/timestamp.h"

#include <inttypes.h>
#include <time.h>

#define FIRST_SECOND (-62135596800.0)
#define LAST_SECOND 253402300799.0

/* The program never sets a locale, so these names are English. */
#define RFC822_FORMAT "%a, %d %b %Y %H:%M:%S GMT"

static bool parse_iso8601(const char *text, double *ret)
{
    struct timestamp time;
    if (!timestamp_parse_iso8601(text, &time))
        return false;
    *ret = (double)time.seconds;
    return true;
}

static bool parse_rfc822(const char *text, double *ret)
{
    struct tm parts = {0};
    const char *rest = strptime(text, RFC822_FORMAT, &parts);
    *ret = (double)timegm(&parts);
    return rest && !*rest;
}

static bool parse_unix(const char *text, double *ret)
{
    char *rest;
    *ret = strtod(text, &rest);
    return rest != text && !*rest;
}

bool timestamp_parse(const char *text, int64_t *ret)
{
    double seconds;
    bool is_parsed = text && (parse_iso8601(text, &seconds) || parse_rfc822(text, &seconds) ||
                              parse_unix(text, &seconds));
    bool is_in_range = is_parsed && seconds >= FIRST_SECOND && seconds <= LAST_SECOND;
    if (is_in_range)
        *ret = (int64_t)seconds;
    return is_in_range;
}

char *timestamp_format(int64_t seconds, enum timestamp_form form)
{
    static const char *const formats[] = {
        [TIMESTAMP_ISO8601] = "%04Y-%m-%dT%H:%M:%SZ",
        [TIMESTAMP_COMPACT] = "%04Y%m%dT%H%M%SZ",
        [TIMESTAMP_RFC822] = RFC822_FORMAT,
    };
    if (form == TIMESTAMP_UNIX)
        return text_format("%" PRId64, seconds);

    struct tm parts;
    gmtime_r(&(time_t){seconds}, &parts);
    char text[64];
    return text_copy_part(text, strftime(text, sizeof text, formats[form], &parts));
}
