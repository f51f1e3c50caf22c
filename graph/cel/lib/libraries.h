/* The function libraries, each a table that ends with {0}, and the little that they share. */
#pragma once
#include "graph/cel/function.h"

extern const struct cel_overload cel_arithmetic_library[];
extern const struct cel_overload cel_conversions_library[];
extern const struct cel_overload cel_encoders_library[];
extern const struct cel_overload cel_format_library[];
extern const struct cel_overload cel_hash_library[];
extern const struct cel_overload cel_json_library[];
extern const struct cel_overload cel_lists_library[];
extern const struct cel_overload cel_maps_library[];
extern const struct cel_overload cel_network_library[];
extern const struct cel_overload cel_operators_library[];
extern const struct cel_overload cel_optionals_library[];
extern const struct cel_overload cel_quantity_library[];
extern const struct cel_overload cel_random_library[];
extern const struct cel_overload cel_regex_library[];
extern const struct cel_overload cel_runtime_library[];
extern const struct cel_overload cel_semver_library[];
extern const struct cel_overload cel_sorting_library[];
extern const struct cel_overload cel_strings_library[];
extern const struct cel_overload cel_time_library[];
extern const struct cel_overload cel_url_library[];

/* A stable sort of `list` by the item of `keys` at the same index. */
struct cel_value cel_sort_by_keys(struct cel_run *run, struct cel_value list,
                                  struct cel_value keys);

/* How many values a format() text takes; false if it is malformed. */
bool cel_count_format_clauses(struct span text, size_t *ret) MUST_CHECK;

/* Compares two values of one opaque kind: -1, 0 or 1; with a variant, whether it is that. */
struct cel_value cel_compare_opaque(const struct cel_call *call);

static inline struct cel_value out_of_range(const struct cel_call *call, struct cel_value index)
{
    return cel_fail(call->run, "index %s is out of range", cel_quote(call->run, index));
}

static inline struct cel_value unordered(struct cel_run *run, struct cel_value left,
                                         struct cel_value right)
{
    return cel_fail(run, "%s and %s have no order", cel_quote(run, left), cel_quote(run, right));
}

/* The variant of an overload that only says whether its argument parses: isURL() beside url(). */
enum { ONLY_ASKS = 1 };

/* What such a pair returns. `what` is "a URL"; `parsed` counts only if `is_valid`. */
static inline struct cel_value parse_result(const struct cel_call *call, const char *what,
                                            bool is_valid, struct cel_value parsed)
{
    if (call->variant == ONLY_ASKS)
        return bool_value(is_valid);
    if (!is_valid)
        return cel_fail(call->run, "%s is not %s", cel_quote(call->run, call->arguments[0]), what);
    return parsed;
}
