/* Arithmetic on numbers and durations. Whole numbers never wrap round. */
#include "graph/cel/lib/libraries.h"

/* Defines a function that returns whether `left operation right` fits; `right` is no zero divisor.
 */
#define DEFINE_CHECKED(name, type, lowest)                                                         \
    static bool name(int operation, type left, type right, __typeof__(type) *ret)                  \
    {                                                                                              \
        if (operation == '+')                                                                      \
            return !__builtin_add_overflow(left, right, ret);                                      \
        if (operation == '-')                                                                      \
            return !__builtin_sub_overflow(left, right, ret);                                      \
        if (operation == '*')                                                                      \
            return !__builtin_mul_overflow(left, right, ret);                                      \
        if ((lowest) && left == (lowest) && right == (type)(-1))                                   \
            return false;                                                                          \
        *ret = operation == '/' ? left / right : left % right;                                     \
        return true;                                                                               \
    }

DEFINE_CHECKED(calculate_signed, int64_t, INT64_MIN)
DEFINE_CHECKED(calculate_unsigned, uint64_t, 0)

static struct cel_value calculate_whole(const struct cel_call *call)
{
    struct cel_value left = call->arguments[0];
    struct cel_value right = call->arguments[1];
    if ((call->variant == '/' || call->variant == '%') && right.integer == 0)
        return cel_fail(call->run, "division by zero");

    bool fits = left.kind == KIND_UINT
                    ? calculate_unsigned(call->variant, left.natural, right.natural, &left.natural)
                    : calculate_signed(call->variant, left.integer, right.integer, &left.integer);
    return fits ? left : cel_fail(call->run, "'%c' overflows", call->variant);
}

static struct cel_value calculate_double(const struct cel_call *call)
{
    double left = call->arguments[0].real;
    double right = call->arguments[1].real;
    switch (call->variant) {
    case '+':
        return double_value(left + right);
    case '-':
        return double_value(left - right);
    case '*':
        return double_value(left * right);
    default:
        return double_value(left / right);
    }
}

static struct cel_value negate(const struct cel_call *call)
{
    struct cel_value number = call->arguments[0];
    if (number.kind == KIND_DOUBLE)
        return double_value(-number.real);
    return number.integer == INT64_MIN ? cel_fail(call->run, "'-' overflows")
                                       : int_value(-number.integer);
}

const struct cel_overload cel_arithmetic_library[] = {
    {"+(int, int) -> int", calculate_whole, .variant = '+'},
    {"-(int, int) -> int", calculate_whole, .variant = '-'},
    {"*(int, int) -> int", calculate_whole, .variant = '*'},
    {"/(int, int) -> int", calculate_whole, .variant = '/'},
    {"%(int, int) -> int", calculate_whole, .variant = '%'},
    {"+(uint, uint) -> uint", calculate_whole, .variant = '+'},
    {"-(uint, uint) -> uint", calculate_whole, .variant = '-'},
    {"*(uint, uint) -> uint", calculate_whole, .variant = '*'},
    {"/(uint, uint) -> uint", calculate_whole, .variant = '/'},
    {"%(uint, uint) -> uint", calculate_whole, .variant = '%'},
    {"+(duration, duration) -> duration", calculate_whole, .variant = '+'},
    {"-(duration, duration) -> duration", calculate_whole, .variant = '-'},
    {"+(double, double) -> double", calculate_double, .variant = '+'},
    {"-(double, double) -> double", calculate_double, .variant = '-'},
    {"*(double, double) -> double", calculate_double, .variant = '*'},
    {"/(double, double) -> double", calculate_double, .variant = '/'},
    {"-(int) -> int", negate, .traits = TRAIT_NONE},
    {"-(double) -> double", negate, .traits = TRAIT_NONE},
    {0},
};
