/* 'text'.format([...]). The functions that write return false if the value does not suit them. */
#include "graph/cel/calendar.h"
#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"
#include "graph/cel/limits.h"
#include "graph/cel/number.h"

#include <math.h>

enum { DEFAULT_PRECISION = 6 };

struct clause {
    char verb;
    uint64_t precision;
};

static bool write_plainly(struct cel_run *run, struct buffer *out, struct cel_value value);

static const char *digits_for(char verb)
{
    return verb == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
}

static bool write_whole(struct buffer *out, struct cel_value value, unsigned base, char verb)
{
    if (value.kind != KIND_INT && value.kind != KIND_UINT)
        return false;
    bool is_negative = value.kind == KIND_INT && value.integer < 0;
    uint64_t magnitude = is_negative ? -value.natural : value.natural;
    char text[64];
    size_t start = sizeof text;
    do
        text[--start] = digits_for(verb)[magnitude % base];
    while (magnitude /= base);

    if (is_negative)
        buffer_add_char(out, '-');
    buffer_add(out, text + start, sizeof text - start);
    return true;
}

static bool write_real(struct buffer *out, struct cel_value value, struct clause clause)
{
    if (!kind_is_number(value.kind))
        return false;
    double real = cel_number_to_double(value);
    if (isnan(real))
        buffer_add_text(out, "NaN");
    else if (isinf(real))
        buffer_add_text(out, real < 0 ? "-Infinity" : "Infinity");
    else if (clause.verb == 'd')
        cel_write_double(out, real, NOTATION_PLAIN);
    else
        buffer_printf(out, clause.verb == 'e' ? "%.*e" : "%.*f", (int)clause.precision, real);
    return true;
}

static bool write_decimal(struct buffer *out, struct cel_value value)
{
    return write_whole(out, value, 10, 'd') || write_real(out, value, (struct clause){'d', 0});
}

static bool write_hex(struct cel_run *run, struct buffer *out, struct cel_value value, char verb)
{
    if (value.kind != KIND_STRING && value.kind != KIND_BYTES)
        return write_whole(out, value, 16, verb);
    for (size_t i = 0; i < value.text.length && cel_fits(run, out->length); i++) {
        unsigned char byte = value.text.data[i];
        buffer_add_char(out, digits_for(verb)[byte >> 4]);
        buffer_add_char(out, digits_for(verb)[byte & 0xF]);
    }
    return true;
}

static bool write_list(struct cel_run *run, struct buffer *out, struct cel_value list)
{
    buffer_add_char(out, '[');
    for (size_t i = 0; i < cel_size(list); i++) {
        buffer_add_text(out, i ? ", " : "");
        if (!write_plainly(run, out, cel_list_at(run, list, i)))
            return false;
    }
    buffer_add_char(out, ']');
    return true;
}

static int compare_written_keys(const void *left, const void *right)
{
    return span_compare(((const struct cel_entry *)left)->key.text,
                        ((const struct cel_entry *)right)->key.text);
}

/* In the order of the keys as they are written, whatever their types. */
static bool write_map(struct cel_run *run, struct buffer *out, struct cel_value map)
{
    map = cel_map_open(run, map);
    AUTO_FREE struct cel_entry *entries = memory_allocate(cel_size(map), sizeof *entries);
    for (size_t i = 0; i < cel_size(map); i++) {
        AUTO_BUFFER key = {0};
        if (!write_plainly(run, &key, cel_map_at(map, i).key))
            return false;
        entries[i] = (struct cel_entry){cel_take_bytes(run, &key), cel_map_at(map, i).value};
    }
    qsort(entries, cel_size(map), sizeof *entries, compare_written_keys);

    buffer_add_char(out, '{');
    for (size_t i = 0; i < cel_size(map); i++) {
        buffer_add_text(out, i ? ", " : "");
        buffer_add_span(out, entries[i].key.text);
        buffer_add_text(out, ": ");
        if (!write_plainly(run, out, entries[i].value))
            return false;
    }
    buffer_add_char(out, '}');
    return true;
}

static bool write_plainly(struct cel_run *run, struct buffer *out, struct cel_value value)
{
    if (!cel_fits(run, out->length))
        return false;
    switch (value.kind) {
    case KIND_NULL:
        buffer_add_text(out, "null");
        return true;
    case KIND_BOOL:
        buffer_add_text(out, value.truth ? "true" : "false");
        return true;
    case KIND_STRING:
    case KIND_BYTES:
        buffer_add_span(out, value.text);
        return true;
    case KIND_TIMESTAMP:
        value.time.zone_offset = 0;
        cel_write_timestamp(out, value.time);
        return true;
    case KIND_DURATION:
        cel_write_seconds(out, value.integer);
        return true;
    case KIND_TYPE:
        buffer_add_text(out, cel_kind_name(value.type));
        return true;
    case KIND_LIST:
        return write_list(run, out, value);
    case KIND_MAP:
        return write_map(run, out, value);
    default:
        return write_decimal(out, value);
    }
}

static bool write_clause(struct cel_run *run, struct buffer *out, struct clause clause,
                         struct cel_value value)
{
    switch (clause.verb) {
    case 's':
        return write_plainly(run, out, value);
    case 'd':
        return write_decimal(out, value);
    case 'b':
        return write_whole(out, value.kind == KIND_BOOL ? int_value(value.truth) : value, 2, 'b');
    case 'o':
        return write_whole(out, value, 8, 'o');
    case 'x':
    case 'X':
        return write_hex(run, out, value, clause.verb);
    default:
        return write_real(out, value, clause);
    }
}

/* Reads what follows a percent sign. */
static bool take_clause(struct span *rest, struct clause *ret)
{
    ret->precision = DEFAULT_PRECISION;
    if (span_skip(rest, ".") &&
        !span_to_unsigned(span_take_while(rest, DIGITS), 10, &ret->precision))
        return false;
    ret->verb = span_at(span_take(rest, 1), 0);
    return is_one_of(ret->verb, "sdfebxXo") && ret->precision <= CEL_MAX_FORMAT_PRECISION;
}

bool cel_count_format_clauses(struct span text, size_t *ret)
{
    struct clause clause;
    *ret = 0;
    for (span_take_until(&text, "%"); span_skip(&text, "%"); span_take_until(&text, "%")) {
        if (span_skip(&text, "%"))
            continue;
        if (!take_clause(&text, &clause))
            return false;
        ++*ret;
    }
    return true;
}

static struct cel_value format(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct span rest = call->arguments[0].text;
    struct cel_value values = call->arguments[1];
    AUTO_BUFFER out = {0};
    for (size_t used = 0; rest.length && cel_fits(run, out.length);) {
        buffer_add_span(&out, span_take_until(&rest, "%"));
        if (!span_skip(&rest, "%"))
            break;
        if (span_skip(&rest, "%")) {
            buffer_add_char(&out, '%');
            continue;
        }
        struct clause clause;
        if (!take_clause(&rest, &clause))
            return cel_fail(run,
                            "format() knows %%s %%d %%f %%e %%b %%x %%X %%o and %%%%, with a "
                            "precision of at most %d",
                            CEL_MAX_FORMAT_PRECISION);
        if (used == cel_size(values))
            return cel_fail(run, "format() is given too few values");
        struct cel_value value = cel_list_at(run, values, used++);
        if (!write_clause(run, &out, clause, value))
            return cel_fail(run, "format() cannot write value %zu, of type %s, that way", used,
                            cel_kind_name(value.kind));
    }
    return cel_take_string(run, &out);
}

const struct cel_overload cel_format_library[] = {
    {"string.format(list(dyn)) -> string", format, .traits = TRAIT_NONE},
    {0},
};
