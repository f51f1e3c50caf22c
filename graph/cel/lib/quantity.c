/* Kubernetes' quantities, such as 500m and 2Gi, each kept as an exact number of billionths. */
#include "graph/cel/lib/libraries.h"
#include "graph/cel/limits.h"

#include <openssl/bn.h>

enum { BILLION = 1000000000, BILLION_EXPONENT = 9 };
/* About what a number of the most digits takes, and what it costs to make one. */
enum { NUMBER_BYTES = 320, PARSE_STEPS = 50 };

/* What a suffix multiplies by. */
struct scale {
    int64_t power_of_ten;
    int power_of_two;
};

/* OpenSSL's arithmetic fails only for lack of memory, which is fatal everywhere. */
static void require(bool has_succeeded)
{
    if (!has_succeeded)
        abort();
}

static void free_number(void *number)
{
    BN_free(number);
}

static int compare_numbers(struct cel_run *run, const void *left, const void *right)
{
    return BN_cmp(left, right);
}

static BIGNUM *keep(struct cel_run *run, BIGNUM *number)
{
    require(number != NULL);
    return cel_pool_adopt(&run->pool, number, NUMBER_BYTES, free_number);
}

static BIGNUM *billionths_of(struct cel_run *run, int64_t whole)
{
    BIGNUM *number = keep(run, BN_new());
    require(BN_set_word(number, whole < 0 ? -(uint64_t)whole : (uint64_t)whole) &&
            BN_mul_word(number, BILLION));
    BN_set_negative(number, whole < 0);
    return number;
}

static bool read_suffix(struct span suffix, struct scale *ret)
{
    static const char decimal[] = "num kMGTPE";
    static const char binary[] = "KMGTPE";
    char letter = span_at(suffix, 0);
    *ret = (struct scale){0};
    if (suffix.length == 1 && letter != ' ' && is_one_of(letter, decimal)) {
        ret->power_of_ten = 3 * (strchr(decimal, letter) - strchr(decimal, ' '));
        return true;
    }
    if (suffix.length == 2 && suffix.data[1] == 'i' && is_one_of(letter, binary)) {
        ret->power_of_two = 10 * (int)(strchr(binary, letter) - binary + 1);
        return true;
    }
    if (!is_one_of(letter, "eE"))
        return suffix.length == 0;

    span_take(&suffix, 1);
    struct span sign = span_take_while(&suffix, "+-");
    uint64_t exponent;
    if (sign.length > 1 || !span_to_unsigned(suffix, 10, &exponent) ||
        exponent > CEL_MAX_QUANTITY_DIGITS)
        return false;
    ret->power_of_ten = span_is(sign, "-") ? -(int64_t)exponent : (int64_t)exponent;
    return true;
}

static void append_digits(BIGNUM *number, struct span digits)
{
    for (size_t i = 0; i < digits.length; i++)
        require(BN_mul_word(number, 10) && BN_add_word(number, digits.data[i] - '0'));
}

/* Rounds up, so that asking for a little never gives nothing. */
static void apply_scale(BIGNUM *number, struct scale scale)
{
    require(BN_lshift(number, number, scale.power_of_two));
    for (int64_t i = 0; i < scale.power_of_ten; i++)
        require(BN_mul_word(number, 10));
    bool is_inexact = false;
    for (int64_t i = 0; i > scale.power_of_ten; i--)
        is_inexact |= BN_div_word(number, 10) != 0;
    require(BN_add_word(number, is_inexact));
}

/* NULL if the text is not a quantity. */
static BIGNUM *read_quantity(struct cel_run *run, struct span text)
{
    if (!text.length || text.length > CEL_MAX_QUANTITY_DIGITS)
        return NULL;
    struct span sign = span_take_while(&text, "+-");
    struct span whole = span_take_while(&text, DIGITS);
    struct span fraction = span_skip(&text, ".") ? span_take_while(&text, DIGITS) : span_of("");
    struct scale scale;
    if (sign.length > 1 || !read_suffix(text, &scale))
        return NULL;

    BIGNUM *number = keep(run, BN_new());
    append_digits(number, whole);
    append_digits(number, fraction);
    scale.power_of_ten += BILLION_EXPONENT - (int64_t)fraction.length;
    apply_scale(number, scale);

    /* Kubernetes caps a binary quantity. */
    BIGNUM *cap = scale.power_of_two ? billionths_of(run, INT64_MAX) : number;
    if (BN_cmp(number, cap) > 0)
        number = cap;
    BN_set_negative(number, span_is(sign, "-"));
    return number;
}

static struct cel_value parse_quantity(const struct cel_call *call)
{
    cel_spend(call->run, PARSE_STEPS);
    const BIGNUM *number = read_quantity(call->run, call->arguments[0].text);
    return parse_result(call, "a quantity", number != NULL,
                        opaque_value(KIND_QUANTITY, number, compare_numbers));
}

static struct cel_value add_or_subtract(const struct cel_call *call)
{
    struct cel_value other = call->arguments[1];
    const BIGNUM *right =
        other.kind == KIND_INT ? billionths_of(call->run, other.integer) : other.opaque.data;
    BIGNUM *result = keep(call->run, BN_new());
    require(
        (call->variant == '+' ? BN_add : BN_sub)(result, call->arguments[0].opaque.data, right));
    return opaque_value(KIND_QUANTITY, result, compare_numbers);
}

static struct cel_value sign_of(const struct cel_call *call)
{
    const BIGNUM *number = call->arguments[0].opaque.data;
    return int_value(BN_is_negative(number) ? -1 : !BN_is_zero(number));
}

static struct cel_value as_integer(const struct cel_call *call)
{
    BIGNUM *number = keep(call->run, BN_dup(call->arguments[0].opaque.data));
    bool is_integer = BN_div_word(number, BILLION) == 0 && BN_num_bits(number) < 64;
    if (call->variant == ONLY_ASKS)
        return bool_value(is_integer);
    if (!is_integer)
        return cel_fail(call->run, "the quantity is not a whole number that an int can hold");
    int64_t magnitude = (int64_t)BN_get_word(number);
    return int_value(BN_is_negative(number) ? -magnitude : magnitude);
}

static struct cel_value as_double(const struct cel_call *call)
{
    char *digits = BN_bn2dec(call->arguments[0].opaque.data);
    require(digits != NULL);
    AUTO_FREE char *text = text_format("%se-%d", digits, BILLION_EXPONENT);
    OPENSSL_free(digits);
    return double_value(strtod(text, NULL));
}

const struct cel_overload cel_quantity_library[] = {
    {"quantity(string) -> Quantity", parse_quantity, .traits = TRAIT_PARSES},
    {"isQuantity(string) -> bool", parse_quantity, .variant = ONLY_ASKS},
    {"sign(Quantity) -> int", sign_of, .traits = TRAIT_NONE},
    {"Quantity.sign() -> int", sign_of, .traits = TRAIT_NONE},
    {"Quantity.isInteger() -> bool", as_integer, .variant = ONLY_ASKS},
    {"Quantity.asInteger() -> int", as_integer, .traits = TRAIT_NONE},
    {"Quantity.asApproximateFloat() -> double", as_double, .traits = TRAIT_NONE},
    {"Quantity.add(Quantity) -> Quantity", add_or_subtract, .variant = '+'},
    {"Quantity.add(int) -> Quantity", add_or_subtract, .variant = '+'},
    {"Quantity.sub(Quantity) -> Quantity", add_or_subtract, .variant = '-'},
    {"Quantity.sub(int) -> Quantity", add_or_subtract, .variant = '-'},
    {"Quantity.compareTo(Quantity) -> int", cel_compare_opaque, .traits = TRAIT_NONE},
    {"Quantity.isLessThan(Quantity) -> bool", cel_compare_opaque, .variant = -1},
    {"Quantity.isGreaterThan(Quantity) -> bool", cel_compare_opaque, .variant = 1},
    {0},
};
