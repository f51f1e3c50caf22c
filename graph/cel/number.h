/* Doubles: reading them, and writing them with the fewest digits that read back, as Go does. */
#pragma once
#include "graph/cel/value.h"

enum cel_notation {
    NOTATION_PLAIN,   /* never an exponent */
    NOTATION_GENERAL, /* 1e+06, 1e-05 */
    NOTATION_JSON,    /* 1e+21, 1e-7 */
};

/* `real` must be finite. */
void cel_write_double(struct buffer *out, double real, enum cel_notation notation);
/* False if it is not a number or is too large. */
bool cel_parse_double(struct span text, double *ret) MUST_CHECK;
/* Whether it is a whole number that an int can hold. */
bool cel_double_is_int(double real, int64_t *ret) MUST_CHECK;
/* Of an int, a uint or a double. */
double cel_number_to_double(struct cel_value number);
