#include "graph/cel/number.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

/* The value is d.ddd times ten to the exponent. */
struct decimal {
    char digits[DBL_DECIMAL_DIG + 1];
    int count;
    int exponent;
};

static struct decimal shortest_decimal(double magnitude)
{
    char text[32];
    /* Up to DBL_DIG digits always read back, with zeros after them, unless the number is subnormal.
     */
    for (int precision = isnormal(magnitude) ? DBL_DIG - 1 : 0; precision < DBL_DECIMAL_DIG;
         precision++) {
        snprintf(text, sizeof text, "%.*e", precision, magnitude);
        if (strtod(text, NULL) == magnitude)
            break;
    }
    struct decimal decimal = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (isdigit((unsigned char)*at))
            decimal.digits[decimal.count++] = *at;
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    decimal.exponent = (int)strtol(at + 1, NULL, 10);
    return decimal;
}

static void write_plain(struct buffer *out, const struct decimal *decimal)
{
    int first = decimal->exponent < 0 ? decimal->exponent : 0;
    for (int i = first; i < decimal->count || i <= decimal->exponent; i++) {
        if (i == decimal->exponent + 1)
            buffer_add_char(out, '.');
        buffer_add(out, i >= 0 && i < decimal->count ? &decimal->digits[i] : "0", 1);
    }
}

void cel_write_double(struct buffer *out, double real, enum cel_notation notation)
{
    struct decimal decimal = shortest_decimal(fabs(real));
    if (signbit(real))
        buffer_add_char(out, '-');

    bool is_json = notation == NOTATION_JSON;
    if (notation == NOTATION_PLAIN ||
        (decimal.exponent >= (is_json ? -6 : -4) && decimal.exponent < (is_json ? 21 : 6)))
        write_plain(out, &decimal);
    else
        buffer_printf(out, "%c%s%se%+0*d", decimal.digits[0], decimal.count > 1 ? "." : "",
                      decimal.digits + 1, is_json ? 2 : 3, decimal.exponent);
}

bool cel_parse_double(struct span text, double *ret)
{
    if (!text.length || !span_has_only(text, DIGITS "+-.eEinfatyINFATY"))
        return false;

    AUTO_BUFFER terminated = {0};
    buffer_add_span(&terminated, text);
    char *end;
    errno = 0;
    *ret = strtod(terminated.data, &end);
    return *end == '\0' && !(errno == ERANGE && isinf(*ret));
}

bool cel_double_is_int(double real, int64_t *ret)
{
    if (real != trunc(real) || real < -0x1p63 || real >= 0x1p63)
        return false;
    *ret = (int64_t)real;
    return true;
}

double cel_number_to_double(struct cel_value number)
{
    if (number.kind == KIND_DOUBLE)
        return number.real;
    return number.kind == KIND_INT ? (double)number.integer : (double)number.natural;
}
