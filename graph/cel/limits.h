/* What one expression may ask for. docs/reference/expressions.md lists these. */
#pragma once

enum {
    CEL_MAX_TEXT_BYTES = 100 * 1000,
    CEL_MAX_NAME_BYTES = 512,
    CEL_MAX_NESTING = 250, /* of the syntax tree, and of the values that it builds */

    /* Of one evaluation. A step is a part of the expression, an element that is visited, a move of
     * the regular-expression matcher, or CEL_BYTES_PER_STEP bytes of text. */
    CEL_MAX_STEPS = 10 * 1000 * 1000,
    CEL_BYTES_PER_STEP = 16,
    CEL_MAX_MEMORY_BYTES = 64 << 20,

    CEL_MAX_REGEX_BYTES = 4096,
    CEL_MAX_REGEX_REPEAT = 1000,
    CEL_MAX_REGEX_HEAP_KIB = 16 << 10,
    CEL_MAX_FORMAT_PRECISION = 100,
    CEL_MAX_QUANTITY_DIGITS = 300, /* and the size of its exponent */
};
