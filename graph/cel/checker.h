/* The checker's parts. A part with a mistake has the type dyn, so that it causes no others. */
#pragma once
#include "graph/cel/syntax.h"
#include "graph/cel/type.h"

struct cel_checker {
    const struct cel_program *program;
    const struct cel_scope *scope;
    struct cel_pool pool;
    json_t *errors;
    size_t steps; /* spent on trying literals, which share one budget */
};

const struct cel_type *cel_check_node(struct cel_checker *checker, const struct cel_node *node,
                                      const struct cel_local *locals);
const struct cel_type *cel_check_call(struct cel_checker *checker, const struct cel_node *node,
                                      const struct cel_local *locals);
const struct cel_type *cel_check_macro(struct cel_checker *checker, const struct cel_node *node,
                                       const struct cel_local *locals);

/* Records a mistake at the node and returns dyn. `hint` may be NULL. */
const struct cel_type *cel_report(struct cel_checker *checker, const struct cel_node *node,
                                  const char *hint, const char *format, ...) PRINTF_LIKE(4, 5);
/* Returns `type` if it is of `kind`. Otherwise returns that kind with dyn elements, and reports a
 * mistake unless `type` is dyn. */
const struct cel_type *cel_expect(struct cel_checker *checker, const struct cel_node *node,
                                  const struct cel_type *type, enum cel_kind kind);

/* These texts live in the checker's pool. */
const char *cel_show_type(struct cel_checker *checker, const struct cel_type *type);
/* NULL if there is no suggestion. */
const char *cel_show_suggestion(struct cel_checker *checker, const struct suggestion *suggestion);
