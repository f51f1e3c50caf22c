/* Timestamps and durations. */
#include "graph/cel/calendar.h"
#include "graph/cel/lib/libraries.h"
#include "graph/cel/zone.h"

enum part {
    YEAR,
    MONTH,
    DAY_OF_YEAR,
    DAY_OF_MONTH,
    DATE,
    DAY_OF_WEEK,
    HOURS,
    MINUTES,
    SECONDS,
    MILLISECONDS,
};

/* About what it costs to read a zone's file. */
enum { ZONE_STEPS = 500 };

static struct cel_value checked_timestamp(const struct cel_call *call, struct cel_timestamp time)
{
    if (!cel_timestamp_is_in_range(time.seconds))
        return cel_fail(call->run, "the timestamp is outside the years 1 to 9999");
    return timestamp_value(time);
}

static struct cel_value parse_timestamp(const struct cel_call *call)
{
    struct cel_timestamp time = {0};
    bool is_valid = cel_parse_timestamp(call->arguments[0].text, &time);
    return parse_result(call, "a timestamp such as '2030-01-31T12:00:00Z'", is_valid,
                        timestamp_value(time));
}

static struct cel_value parse_duration(const struct cel_call *call)
{
    int64_t nanoseconds = 0;
    bool is_valid = cel_parse_duration(call->arguments[0].text, &nanoseconds);
    return parse_result(call, "a duration such as '1h30m', of under 292 years", is_valid,
                        duration_value(nanoseconds));
}

static struct cel_value timestamp_from_int(const struct cel_call *call)
{
    return checked_timestamp(call, (struct cel_timestamp){.seconds = call->arguments[0].integer});
}

static struct cel_value to_int(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];
    return int_value(value.kind == KIND_DURATION ? value.integer : value.time.seconds);
}

static struct cel_value to_string(const struct cel_call *call)
{
    AUTO_BUFFER text = {0};
    if (call->arguments[0].kind == KIND_DURATION)
        cel_write_seconds(&text, call->arguments[0].integer);
    else
        cel_write_timestamp(&text, call->arguments[0].time);
    return cel_take_string(call->run, &text);
}

/* The variant is the duration's sign. */
static struct cel_value shift(const struct cel_call *call)
{
    size_t time_at = call->arguments[0].kind == KIND_TIMESTAMP ? 0 : 1;
    struct cel_timestamp time = call->arguments[time_at].time;
    int64_t duration = call->arguments[1 - time_at].integer;

    /* A second is borrowed so that what is divided is not negative. */
    int64_t nanoseconds = SECOND_NS + time.nanoseconds + call->variant * (duration % SECOND_NS);
    time.seconds += call->variant * (duration / SECOND_NS) + nanoseconds / SECOND_NS - 1;
    time.nanoseconds = (int32_t)(nanoseconds % SECOND_NS);
    return checked_timestamp(call, time);
}

static struct cel_value difference(const struct cel_call *call)
{
    struct cel_timestamp later = call->arguments[0].time;
    struct cel_timestamp earlier = call->arguments[1].time;
    int64_t nanoseconds;
    if (__builtin_mul_overflow(later.seconds - earlier.seconds, SECOND_NS, &nanoseconds) ||
        __builtin_add_overflow(nanoseconds, later.nanoseconds - earlier.nanoseconds, &nanoseconds))
        return cel_fail(call->run, "the timestamps are too far apart for a duration");
    return duration_value(nanoseconds);
}

static struct cel_value timestamp_part(const struct cel_call *call)
{
    struct cel_timestamp time = call->arguments[0].time;
    int32_t offset = 0;
    if (call->count > 1 && !cel_parse_zone_offset(call->arguments[1].text, &offset)) {
        cel_spend(call->run, ZONE_STEPS);
        if (!cel_zone_offset(call->arguments[1].text, time.seconds, &offset))
            return cel_fail(call->run, "%s is not a time zone that this system's tzdata has",
                            cel_quote(call->run, call->arguments[1]));
    }
    struct tm civil = cel_civil_time(time.seconds + offset);
    const int64_t parts[] = {
        [YEAR] = civil.tm_year + 1900, [MONTH] = civil.tm_mon,
        [DAY_OF_YEAR] = civil.tm_yday, [DAY_OF_MONTH] = civil.tm_mday - 1,
        [DATE] = civil.tm_mday,        [DAY_OF_WEEK] = civil.tm_wday,
        [HOURS] = civil.tm_hour,       [MINUTES] = civil.tm_min,
        [SECONDS] = civil.tm_sec,      [MILLISECONDS] = time.nanoseconds / MILLISECOND_NS,
    };
    return int_value(parts[call->variant]);
}

static struct cel_value duration_in_units(const struct cel_call *call)
{
    static const int64_t units[] = {[HOURS] = HOUR_NS,
                                    [MINUTES] = MINUTE_NS,
                                    [SECONDS] = SECOND_NS,
                                    [MILLISECONDS] = MILLISECOND_NS};
    return int_value(call->arguments[0].integer / units[call->variant]);
}

const struct cel_overload cel_time_library[] = {
    {"timestamp(string) -> timestamp", parse_timestamp, .traits = TRAIT_PARSES},
    {"timestamp(int) -> timestamp", timestamp_from_int, .traits = TRAIT_NONE},
    {"duration(string) -> duration", parse_duration, .traits = TRAIT_PARSES},
    {"int(timestamp) -> int", to_int, .traits = TRAIT_NONE},
    {"int(duration) -> int", to_int, .traits = TRAIT_NONE},
    {"string(timestamp) -> string", to_string, .traits = TRAIT_NONE},
    {"string(duration) -> string", to_string, .traits = TRAIT_NONE},
    {"+(timestamp, duration) -> timestamp", shift, .variant = 1},
    {"+(duration, timestamp) -> timestamp", shift, .variant = 1},
    {"-(timestamp, duration) -> timestamp", shift, .variant = -1},
    {"-(timestamp, timestamp) -> duration", difference, .traits = TRAIT_NONE},
    {"timestamp.getFullYear() -> int", timestamp_part, .variant = YEAR},
    {"timestamp.getFullYear(string) -> int", timestamp_part, .variant = YEAR},
    {"timestamp.getMonth() -> int", timestamp_part, .variant = MONTH},
    {"timestamp.getMonth(string) -> int", timestamp_part, .variant = MONTH},
    {"timestamp.getDayOfYear() -> int", timestamp_part, .variant = DAY_OF_YEAR},
    {"timestamp.getDayOfYear(string) -> int", timestamp_part, .variant = DAY_OF_YEAR},
    {"timestamp.getDayOfMonth() -> int", timestamp_part, .variant = DAY_OF_MONTH},
    {"timestamp.getDayOfMonth(string) -> int", timestamp_part, .variant = DAY_OF_MONTH},
    {"timestamp.getDate() -> int", timestamp_part, .variant = DATE},
    {"timestamp.getDate(string) -> int", timestamp_part, .variant = DATE},
    {"timestamp.getDayOfWeek() -> int", timestamp_part, .variant = DAY_OF_WEEK},
    {"timestamp.getDayOfWeek(string) -> int", timestamp_part, .variant = DAY_OF_WEEK},
    {"timestamp.getHours() -> int", timestamp_part, .variant = HOURS},
    {"timestamp.getHours(string) -> int", timestamp_part, .variant = HOURS},
    {"timestamp.getMinutes() -> int", timestamp_part, .variant = MINUTES},
    {"timestamp.getMinutes(string) -> int", timestamp_part, .variant = MINUTES},
    {"timestamp.getSeconds() -> int", timestamp_part, .variant = SECONDS},
    {"timestamp.getSeconds(string) -> int", timestamp_part, .variant = SECONDS},
    {"timestamp.getMilliseconds() -> int", timestamp_part, .variant = MILLISECONDS},
    {"timestamp.getMilliseconds(string) -> int", timestamp_part, .variant = MILLISECONDS},
    {"duration.getHours() -> int", duration_in_units, .variant = HOURS},
    {"duration.getMinutes() -> int", duration_in_units, .variant = MINUTES},
    {"duration.getSeconds() -> int", duration_in_units, .variant = SECONDS},
    {"duration.getMilliseconds() -> int", duration_in_units, .variant = MILLISECONDS},
    {0},
};
