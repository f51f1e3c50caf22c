/* Reads TZif files (RFC 8536). */
#include "graph/cel/zone.h"

#include "base/text.h"
#include "graph/cel/calendar.h"

#include <stdio.h>

#define ZONE_DIRECTORY "/usr/share/zoneinfo/"

enum { LONGEST_NAME = 64, LARGEST_FILE = 64 << 10, HEADER_SIZE = 44, TYPE_SIZE = 6 };
enum { HOUR = 3600, DAY = 24 * HOUR };

struct zone {
    struct span times; /* of the transitions */
    struct span type_indexes;
    struct span types;
};

/* A signed big-endian number of `size` bytes; bytes beyond the end count as zero. */
static int64_t read_number(struct span bytes, size_t at, size_t size)
{
    uint64_t number = span_at(bytes, at) & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (unsigned char)span_at(bytes, at + i);
    return (int64_t)number;
}

static bool take_block(struct span *rest, size_t time_size, struct zone *ret)
{
    enum { UT_FLAGS, STANDARD_FLAGS, LEAPS, TRANSITIONS, TYPES, CHARACTERS, COUNTS };
    struct span header = span_take(rest, HEADER_SIZE);
    size_t counts[COUNTS];
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = (uint32_t)read_number(header, HEADER_SIZE - 4 * (COUNTS - i), 4);

    ret->times = span_take(rest, counts[TRANSITIONS] * time_size);
    ret->type_indexes = span_take(rest, counts[TRANSITIONS]);
    ret->types = span_take(rest, counts[TYPES] * TYPE_SIZE);
    span_take(rest, counts[CHARACTERS] + counts[LEAPS] * (time_size + 4) + counts[STANDARD_FLAGS] +
                        counts[UT_FLAGS]);
    return span_starts_with(header, span_of("TZif")) && ret->types.length > 0;
}

static int32_t take_small_number(struct span *rest)
{
    uint64_t number;
    bool is_valid = span_to_unsigned(span_take_while(rest, DIGITS), 10, &number) && number < 1000;
    return is_valid ? (int32_t)number : 0;
}

/* [+-]h[:m[:s]], in seconds. */
static int32_t take_clock(struct span *rest)
{
    int32_t sign = span_is(span_take_while(rest, "+-"), "-") ? -1 : 1;
    int32_t seconds = take_small_number(rest) * HOUR;
    for (int32_t unit = 60; unit && span_skip(rest, ":"); unit /= 60)
        seconds += take_small_number(rest) * unit;
    return sign * seconds;
}

static bool skip_abbreviation(struct span *rest)
{
    if (!span_skip(rest, "<"))
        return span_take_while(rest, LETTERS).length > 0;
    span_take_until(rest, ">");
    return span_skip(rest, ">");
}

/* Reads ",Mmonth.week.weekday[/clock]" and returns that local time in `year`. Week 5 is the last.
 */
static int64_t take_change(struct span *rest, int year)
{
    span_skip(rest, ",M");
    int month = take_small_number(rest) - 1;
    span_skip(rest, ".");
    int week = take_small_number(rest);
    span_skip(rest, ".");
    int weekday = take_small_number(rest);

    struct tm first = {.tm_year = year, .tm_mon = month, .tm_mday = 1};
    int64_t day = timegm(&first);
    day += (int64_t)((weekday - first.tm_wday + 7) % 7 + 7 * (week - 1)) * DAY;
    if (cel_civil_time(day).tm_mon != month)
        day -= (int64_t)7 * DAY;
    return day + (span_skip(rest, "/") ? take_clock(rest) : 2 * HOUR);
}

/* Applies a rule such as "CET-1CEST,M3.5.0,M10.5.0/3", whose offsets count westward. */
static int32_t offset_by_rule(struct span rule, int64_t seconds)
{
    skip_abbreviation(&rule);
    int32_t standard = -take_clock(&rule);
    if (!skip_abbreviation(&rule))
        return standard;
    int32_t summer = span_at(rule, 0) == ',' ? standard + HOUR : -take_clock(&rule);

    int year = cel_civil_time(seconds + standard).tm_year;
    int64_t start = take_change(&rule, year) - standard;
    int64_t end = take_change(&rule, year) - summer;
    bool is_summer =
        start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return is_summer ? summer : standard;
}

static bool offset_in_file(struct span file, int64_t seconds, int32_t *ret)
{
    /* The first block has 32-bit times, for old readers. */
    struct zone zone;
    if (!take_block(&file, 4, &zone) || !take_block(&file, 8, &zone))
        return false;

    size_t passed = 0;
    while (passed < zone.type_indexes.length && read_number(zone.times, passed * 8, 8) <= seconds)
        passed++;
    span_skip(&file, "\n");
    struct span rule = span_take_until(&file, "\n");
    size_t type = passed ? (unsigned char)zone.type_indexes.data[passed - 1] : 0;
    *ret = passed == zone.type_indexes.length && rule.length
               ? offset_by_rule(rule, seconds)
               : (int32_t)read_number(zone.types, type * TYPE_SIZE, 4);
    return true;
}

bool cel_zone_offset(struct span name, int64_t seconds, int32_t *ret)
{
    *ret = 0;
    if (!name.length || span_is(name, "UTC"))
        return true;
    /* Without a dot, a name cannot leave the directory. */
    if (name.length > LONGEST_NAME || !span_has_only(name, LETTERS DIGITS "/_+-"))
        return false;

    AUTO_FREE char *path = text_format(ZONE_DIRECTORY "%.*s", SPAN_FORMAT(name));
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    AUTO_FREE char *content = memory_resize(NULL, LARGEST_FILE, 1);
    size_t length = fread(content, 1, LARGEST_FILE, file);
    fclose(file);
    return offset_in_file((struct span){content, length}, seconds, ret);
}
