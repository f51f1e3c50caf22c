#include "graph/cel/calendar.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "graph/cel/number.h"

#include <inttypes.h>

/* Longer text is not a time, so reading a field never costs more than this. */
enum { LONGEST_TEXT = 256 };

bool cel_timestamp_is_in_range(int64_t seconds)
{
    return seconds >= INT64_C(-62135596800) && seconds <= INT64_C(253402300799);
}

struct tm cel_civil_time(int64_t seconds)
{
    struct tm civil = {0};
    gmtime_r(&(time_t){seconds}, &civil);
    return civil;
}

/* Reads `width` digits, worth at most `highest`, and then `separator`. */
static bool take_field(struct span *rest, size_t width, uint64_t highest, const char *separator,
                       int *ret)
{
    struct span digits = span_take(rest, width);
    uint64_t number;
    if (digits.length != width || !span_to_unsigned(digits, 10, &number) || number > highest)
        return false;
    *ret = (int)number;
    return span_skip(rest, separator);
}

/* The part of `unit` that the digits after a point stand for. */
static int64_t fraction_of(struct span digits, int64_t unit)
{
    int64_t part = 0;
    for (size_t i = digits.length; i-- > 0;)
        part = (part + (digits.data[i] - '0') * unit) / 10;
    return part;
}

bool cel_parse_zone_offset(struct span text, int32_t *ret)
{
    bool is_west = span_skip(&text, "-");
    if (!is_west)
        span_skip(&text, "+");
    int hours;
    int minutes;
    if (!take_field(&text, span_at(text, 1) == ':' ? 1 : 2, 23, ":", &hours) ||
        !take_field(&text, 2, 59, "", &minutes))
        return false;
    *ret = (is_west ? -60 : 60) * (hours * 60 + minutes);
    return text.length == 0;
}

bool cel_parse_date(struct span text, struct cel_timestamp *ret)
{
    if (text.length != strlen("2030-01-02"))
        return false;
    AUTO_FREE char *midnight = text_format("%.*sT00:00:00Z", (int)text.length, text.data);
    return cel_parse_timestamp(span_of(midnight), ret);
}

static void write_civil_time(struct buffer *out, int64_t seconds)
{
    struct tm civil = cel_civil_time(seconds);
    buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d", civil.tm_year + 1900, civil.tm_mon + 1,
                  civil.tm_mday, civil.tm_hour, civil.tm_min, civil.tm_sec);
}

/* CEL allows none of the looser forms. A day that does not exist is written back as another. */
static bool is_rfc3339(struct span text, struct timestamp time)
{
    AUTO_BUFFER civil = {0};
    write_civil_time(&civil, time.seconds + time.zone_offset);
    if (!span_skip(&text, buffer_text(&civil)) ||
        (span_skip(&text, ".") && !span_take_while(&text, DIGITS).length))
        return false;
    int32_t offset;
    bool has_offset = text.length == strlen("+00:00") && is_one_of(text.data[0], "+-");
    return has_offset ? cel_parse_zone_offset(text, &offset) : span_is(text, "Z");
}

bool cel_parse_timestamp(struct span text, struct cel_timestamp *ret)
{
    if (text.length > LONGEST_TEXT)
        return false;
    AUTO_FREE char *terminated = text_copy_part(text.data, text.length);
    struct timestamp time;
    if (!timestamp_parse_iso8601(terminated, &time) || !is_rfc3339(text, time))
        return false;
    *ret = (struct cel_timestamp){
        .seconds = time.seconds, .nanoseconds = time.nanoseconds, .zone_offset = time.zone_offset};
    return cel_timestamp_is_in_range(time.seconds);
}

static int64_t take_unit(struct span *rest)
{
    static const struct {
        const char *name;
        int64_t nanoseconds;
    } units[] = {{"ns", 1},         {"us", 1000},           {"\u00B5s", 1000},
                 {"\u03BCs", 1000}, {"ms", MILLISECOND_NS}, {"s", SECOND_NS},
                 {"m", MINUTE_NS},  {"h", HOUR_NS}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (span_skip(rest, units[i].name))
            return units[i].nanoseconds;
    return 0;
}

/* Adds one number and its unit to *total. */
static bool take_duration_term(struct span *rest, uint64_t *total)
{
    struct span whole = span_take_while(rest, DIGITS);
    struct span fraction = span_skip(rest, ".") ? span_take_while(rest, DIGITS) : span_of("");
    int64_t unit = take_unit(rest);
    uint64_t term = 0;
    if (!unit || (whole.length ? !span_to_unsigned(whole, 10, &term) : !fraction.length))
        return false;
    return !__builtin_mul_overflow(term, unit, &term) &&
           !__builtin_add_overflow(term, fraction_of(fraction, unit), &term) &&
           !__builtin_add_overflow(*total, term, total);
}

bool cel_parse_duration(struct span text, int64_t *ret)
{
    bool is_negative = span_skip(&text, "-");
    if (!is_negative)
        span_skip(&text, "+");
    if (!text.length || text.length > LONGEST_TEXT)
        return false;

    uint64_t total = 0;
    if (span_is(text, "0"))
        text = span_of("0s");
    while (text.length)
        if (!take_duration_term(&text, &total))
            return false;
    return !__builtin_mul_overflow(total, is_negative ? -1 : 1, ret);
}

/* Writes what `amount` has beyond whole units, as a point and digits, or nothing. */
static void write_fraction(struct buffer *out, uint64_t amount, uint64_t unit)
{
    amount %= unit;
    if (amount)
        buffer_add_char(out, '.');
    for (; amount; amount = amount * 10 % unit)
        buffer_add_char(out, (char)('0' + amount * 10 / unit));
}

void cel_write_timestamp(struct buffer *out, struct cel_timestamp time)
{
    write_civil_time(out, time.seconds + time.zone_offset);
    write_fraction(out, time.nanoseconds, SECOND_NS);

    int minutes = abs(time.zone_offset) / 60;
    if (minutes)
        buffer_printf(out, "%c%02d:%02d", time.zone_offset < 0 ? '-' : '+', minutes / 60,
                      minutes % 60);
    else
        buffer_add_char(out, 'Z');
}

static void write_units(struct buffer *out, uint64_t amount, uint64_t unit, const char *name)
{
    buffer_printf(out, "%" PRIu64, amount / unit);
    write_fraction(out, amount, unit);
    buffer_add_text(out, name);
}

void cel_write_duration(struct buffer *out, int64_t nanoseconds)
{
    uint64_t amount = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;
    if (nanoseconds < 0)
        buffer_add_char(out, '-');
    if (amount >= HOUR_NS)
        buffer_printf(out, "%" PRIu64 "h", amount / HOUR_NS);
    if (amount >= MINUTE_NS)
        buffer_printf(out, "%" PRIu64 "m", amount % HOUR_NS / MINUTE_NS);

    if (amount >= SECOND_NS || amount == 0)
        write_units(out, amount % MINUTE_NS, SECOND_NS, "s");
    else if (amount >= MILLISECOND_NS)
        write_units(out, amount, MILLISECOND_NS, "ms");
    else if (amount >= 1000)
        write_units(out, amount, 1000, "\u00B5s");
    else
        write_units(out, amount, 1, "ns");
}

void cel_write_seconds(struct buffer *out, int64_t nanoseconds)
{
    int64_t whole = nanoseconds / SECOND_NS;
    cel_write_double(out, (double)whole + (double)(nanoseconds % SECOND_NS) / 1e9, NOTATION_PLAIN);
    buffer_add_char(out, 's');
}
