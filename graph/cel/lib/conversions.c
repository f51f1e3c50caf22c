/* Conversions between the basic types. */
#include "graph/cel/lib/libraries.h"
#include "graph/cel/number.h"

#include <inttypes.h>
#include <math.h>

static struct cel_value refuse(const struct cel_call *call, const char *type)
{
    return cel_fail(call->run, "%s cannot be converted to %s",
                    cel_quote(call->run, call->arguments[0]), type);
}

static struct cel_value unchanged(const struct cel_call *call)
{
    return call->arguments[0];
}

static struct cel_value type_of(const struct cel_call *call)
{
    return type_value(call->arguments[0].kind);
}

static bool parse_int(struct span text, int64_t *ret)
{
    bool is_negative = span_skip(&text, "-");
    if (!is_negative)
        span_skip(&text, "+");
    uint64_t magnitude;
    return span_to_unsigned(text, 10, &magnitude) &&
           !__builtin_mul_overflow(magnitude, is_negative ? -1 : 1, ret);
}

static struct cel_value to_int(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];
    int64_t parsed;
    if (value.kind == KIND_UINT && value.natural <= INT64_MAX)
        return int_value(value.integer);
    if (value.kind == KIND_DOUBLE && fabs(value.real) < 0x1p63)
        return int_value((int64_t)value.real);
    if (value.kind == KIND_STRING && parse_int(value.text, &parsed))
        return int_value(parsed);
    return refuse(call, "int");
}

static struct cel_value to_uint(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];
    uint64_t parsed;
    if (value.kind == KIND_INT && value.integer >= 0)
        return uint_value(value.natural);
    if (value.kind == KIND_DOUBLE && value.real >= 0 && value.real < 0x1p64)
        return uint_value((uint64_t)value.real);
    if (value.kind == KIND_STRING && span_to_unsigned(value.text, 10, &parsed))
        return uint_value(parsed);
    return refuse(call, "uint");
}

static struct cel_value to_double(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];
    if (value.kind != KIND_STRING)
        return double_value(cel_number_to_double(value));
    double parsed;
    return cel_parse_double(value.text, &parsed) ? double_value(parsed) : refuse(call, "double");
}

static struct cel_value to_bool(const struct cel_call *call)
{
    static const char *const spellings[][2] = {{"0", "1"},        {"f", "t"},
                                               {"F", "T"},        {"false", "true"},
                                               {"FALSE", "TRUE"}, {"False", "True"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        for (int truth = 0; truth <= 1; truth++)
            if (span_is(call->arguments[0].text, spellings[i][truth]))
                return bool_value(truth);
    return refuse(call, "bool");
}

static struct cel_value to_string(const struct cel_call *call)
{
    struct cel_value value = call->arguments[0];
    AUTO_BUFFER text = {0};
    if (value.kind == KIND_BOOL)
        buffer_add_text(&text, value.truth ? "true" : "false");
    else if (value.kind == KIND_INT)
        buffer_printf(&text, "%" PRId64, value.integer);
    else if (value.kind == KIND_UINT)
        buffer_printf(&text, "%" PRIu64, value.natural);
    else if (isnan(value.real))
        buffer_add_text(&text, "NaN");
    else if (isinf(value.real))
        buffer_add_text(&text, value.real < 0 ? "-Inf" : "+Inf");
    else
        cel_write_double(&text, value.real, NOTATION_GENERAL);
    return cel_take_string(call->run, &text);
}

static struct cel_value decode_utf8(const struct cel_call *call)
{
    struct span bytes = call->arguments[0].text;
    return span_is_utf8(bytes) ? string_value(bytes)
                               : cel_fail(call->run, "the bytes are not UTF-8");
}

static struct cel_value encode_utf8(const struct cel_call *call)
{
    return bytes_value(call->arguments[0].text);
}

const struct cel_overload cel_conversions_library[] = {
    {"dyn(A) -> dyn", unchanged, .traits = TRAIT_SHALLOW},
    {"type(A) -> type", type_of, .traits = TRAIT_SHALLOW},
    {"bool(bool) -> bool", unchanged, .traits = TRAIT_NONE},
    {"bool(string) -> bool", to_bool, .traits = TRAIT_NONE},
    {"int(int) -> int", unchanged, .traits = TRAIT_NONE},
    {"int(uint) -> int", to_int, .traits = TRAIT_NONE},
    {"int(double) -> int", to_int, .traits = TRAIT_NONE},
    {"int(string) -> int", to_int, .traits = TRAIT_NONE},
    {"uint(uint) -> uint", unchanged, .traits = TRAIT_NONE},
    {"uint(int) -> uint", to_uint, .traits = TRAIT_NONE},
    {"uint(double) -> uint", to_uint, .traits = TRAIT_NONE},
    {"uint(string) -> uint", to_uint, .traits = TRAIT_NONE},
    {"double(double) -> double", unchanged, .traits = TRAIT_NONE},
    {"double(int) -> double", to_double, .traits = TRAIT_NONE},
    {"double(uint) -> double", to_double, .traits = TRAIT_NONE},
    {"double(string) -> double", to_double, .traits = TRAIT_NONE},
    {"string(string) -> string", unchanged, .traits = TRAIT_NONE},
    {"string(bool) -> string", to_string, .traits = TRAIT_NONE},
    {"string(int) -> string", to_string, .traits = TRAIT_NONE},
    {"string(uint) -> string", to_string, .traits = TRAIT_NONE},
    {"string(double) -> string", to_string, .traits = TRAIT_NONE},
    {"string(bytes) -> string", decode_utf8, .traits = TRAIT_NONE},
    {"bytes(bytes) -> bytes", unchanged, .traits = TRAIT_NONE},
    {"bytes(string) -> bytes", encode_utf8, .traits = TRAIT_NONE},
    {"timestamp(timestamp) -> timestamp", unchanged, .traits = TRAIT_NONE},
    {"duration(duration) -> duration", unchanged, .traits = TRAIT_NONE},
    {0},
};
