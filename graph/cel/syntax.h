/* The tree of a parsed expression. All of it lives in the program's pool. */
#pragma once
#include "graph/cel/cel.h"
#include "graph/cel/pool.h"
#include "graph/cel/value.h"

/* The comments list each node's children. */
enum cel_node_kind {
    NODE_LITERAL,
    NODE_NAME,
    NODE_SELECT, /* operand; `name` is the field */
    NODE_HAS,    /* the same */
    NODE_INDEX,  /* operand, index */
    NODE_LIST,   /* items */
    NODE_MAP,    /* keys and values in turn */
    NODE_CALL,   /* receiver if any, arguments; operators too */

    /* Calls that do not evaluate every argument. */
    NODE_AND,
    NODE_OR,
    NODE_CHOICE,
    NODE_FALLBACK, /* or() and orValue() */

    /* Macros: target, perhaps a filter, body. `variables` are bound in all but the target. */
    NODE_ALL,
    NODE_EXISTS,
    NODE_EXISTS_ONE,
    NODE_FILTER,
    NODE_TRANSFORM_LIST,
    NODE_TRANSFORM_MAP,
    NODE_TRANSFORM_ENTRIES,
    NODE_SORT_BY,
    NODE_BIND,
    NODE_OPTIONAL_MAP,
    NODE_OPTIONAL_FLAT_MAP,
};

struct cel_node {
    enum cel_node_kind kind;
    unsigned height;
    struct span source; /* within the program's text */
    const char *anchor; /* where in it a mistake is reported */
    const char *name;   /* of the variable, field or function */
    struct cel_node **children;
    size_t child_count;
    bool is_optional;       /* a.?b, a[?b] */
    bool is_optional_entry; /* [?this], {?key: this} */
    bool is_global;         /* .name */
    bool has_receiver;
    union {
        struct cel_value literal;
        const char *dotted_name;             /* of a select such as a.b.c, or NULL */
        const struct cel_function *function; /* NULL if there is none by that name */
        const char *variables[2];            /* the second may be NULL */
    };
};

struct cel_program {
    struct cel_pool pool;
    const char *text;
    const struct cel_node *root;
    struct cel_reference *references;
    size_t reference_count;
};

/* A macro's variable, on the stack of whatever walks the macro's body. */
struct cel_local {
    const struct cel_local *outer;
    const char *name; /* NULL binds nothing */
    union {
        struct cel_value value;
        const struct cel_type *type;
    };
};

static inline bool node_is_macro(const struct cel_node *node)
{
    return node->kind >= NODE_ALL;
}

static inline const struct cel_node *macro_body(const struct cel_node *macro)
{
    return macro->children[macro->child_count - 1];
}

/* NULL if it has none. */
static inline const struct cel_node *macro_filter(const struct cel_node *macro)
{
    return macro->child_count == 3 ? macro->children[1] : NULL;
}

bool cel_is_reserved_word(struct span word);
/* Fills in the program's references. */
void cel_collect_references(struct cel_program *program);
