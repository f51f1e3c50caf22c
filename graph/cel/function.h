/* Functions and operators. Each file of lib/ gives a table of overloads, from which both the
 * checker and the evaluator work. */
#pragma once
#include "graph/cel/run.h"
#include "graph/cel/type.h"

enum { CEL_MAX_ARGUMENTS = 4 }; /* with the receiver */

/* The arguments are of the kinds that the signature names; their elements may be of any. */
struct cel_call {
    struct cel_run *run;
    struct cel_value arguments[CEL_MAX_ARGUMENTS];
    size_t count;
    int variant; /* the overload's */
};

enum cel_trait {
    TRAIT_NONE = 0,
    /* Without this, an unknown anywhere inside an argument makes the result unknown, and a secret
     * makes it secret. With it, only the arguments themselves count: the function just moves their
     * elements about, or heeds placeholders itself. */
    TRAIT_SHALLOW = 1,
    /* It parses its first argument after the receiver, so the checker tries that if it is literal.
     */
    TRAIT_PARSES = 2,
};

struct cel_overload {
    /* "list(A).slice(int, int) -> list(A)". A letter is a type parameter: A and B are any type, O
     * is one with an order, and N one that can be summed. */
    const char *signature;
    struct cel_value (*implementation)(const struct cel_call *call); /* NULL for a lazy operator */
    unsigned traits;
    int variant; /* tells apart overloads that share an implementation */
};

/* An overload with its signature read. */
struct cel_signature {
    const struct cel_overload *overload;
    const char *name;
    bool has_receiver;
    size_t parameter_count;
    const struct cel_type *parameters[CEL_MAX_ARGUMENTS];
    const struct cel_type *result;
};

struct cel_function {
    const char *name;
    const struct cel_signature *signatures;
    size_t count;
};

/* Lives as long as the process; NULL if there is none. */
const struct cel_function *cel_function_named(const char *name);
void cel_suggest_functions(struct suggestion *suggestion);

/* Calls the overload that fits the arguments, none of which is unknown or an error. */
struct cel_value cel_dispatch(const struct cel_function *function, bool has_receiver,
                              struct cel_call *call);

/* "'+' cannot be applied to (int, string)", given the text in the brackets. The caller frees it. */
char *cel_describe_mismatch(const char *name, const char *types) NEVER_NULL;
