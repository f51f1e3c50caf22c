/* Order and equality. Numbers compare by value, whatever their types. */
#pragma once
#include "graph/cel/run.h"

enum cel_order { ORDER_LESS = -1, ORDER_SAME, ORDER_GREATER, ORDER_NONE };

/* ORDER_NONE if the two have no order, as with different types or NaN. */
enum cel_order cel_compare(struct cel_run *run, struct cel_value left, struct cel_value right);
/* A bool, secret if a secret was looked at; unknown if only unknown parts could differ. */
struct cel_value cel_equal(struct cel_run *run, struct cel_value left, struct cel_value right);

/* For values that are known throughout. */
bool cel_are_equal(struct cel_run *run, struct cel_value left, struct cel_value right);

/* Folds the operands of && (`decisive` is false) or || (true): the decisive bool wins over an
 * unknown, and that over an error. Start it with `decisive` alone. */
struct cel_verdict {
    bool decisive;
    bool is_decided;
    bool is_secret;
    struct cel_value doubt; /* null, or the unknown or error so far */
};

/* Returns whether more operands could change the result. */
bool cel_verdict_add(struct cel_run *run, struct cel_verdict *verdict, struct cel_value operand);
struct cel_value cel_verdict_value(const struct cel_verdict *verdict);

/* `value` if it is a bool, unknown or an error; otherwise an error. */
struct cel_value cel_as_condition(struct cel_run *run, struct cel_value value);
