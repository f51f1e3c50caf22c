/* Checks the macros that bind variables. */
#include "graph/cel/checker.h"

static void type_variables(struct cel_checker *checker, const struct cel_node *macro,
                           const struct cel_type *target, struct cel_local *first,
                           struct cel_local *second)
{
    first->type = second->type = cel_type_simple(KIND_DYN);
    if (macro->kind == NODE_BIND) {
        first->type = target;
    } else if (macro->kind == NODE_OPTIONAL_MAP || macro->kind == NODE_OPTIONAL_FLAT_MAP) {
        first->type = cel_expect(checker, macro, target, KIND_OPTIONAL)->element;
    } else if (target->kind == KIND_LIST || macro->kind == NODE_SORT_BY) {
        second->type = cel_expect(checker, macro, target, KIND_LIST)->element;
        first->type = second->name ? cel_type_simple(KIND_INT) : second->type;
    } else if (target->kind == KIND_MAP) {
        first->type = target->key;
        second->type = target->element;
    } else if (target->kind != KIND_DYN) {
        cel_report(checker, macro,
                   target->kind == KIND_OPTIONAL ? "unwrap the optional with .orValue([])" : NULL,
                   "%s() needs a list or a map, not %s", macro->name,
                   cel_show_type(checker, target));
    }
}

const struct cel_type *cel_check_macro(struct cel_checker *checker, const struct cel_node *node,
                                       const struct cel_local *locals)
{
    struct cel_local first = {.outer = locals, .name = node->variables[0]};
    struct cel_local second = {.outer = &first, .name = node->variables[1]};
    type_variables(checker, node, cel_check_node(checker, node->children[0], locals), &first,
                   &second);

    const struct cel_node *filter = macro_filter(node);
    if (filter)
        cel_expect(checker, filter, cel_check_node(checker, filter, &second), KIND_BOOL);
    const struct cel_node *body = macro_body(node);
    const struct cel_type *type = cel_check_node(checker, body, &second);

    switch (node->kind) {
    case NODE_BIND:
        return type;
    case NODE_FILTER:
        cel_expect(checker, body, type, KIND_BOOL);
        return cel_type_holding(&checker->pool, KIND_LIST, first.type);
    case NODE_SORT_BY:
        if (!kind_is_ordered(type->kind) && type->kind != KIND_DYN)
            cel_report(checker, body, NULL, "%s has no order", cel_show_type(checker, type));
        return cel_type_holding(&checker->pool, KIND_LIST, first.type);
    case NODE_TRANSFORM_LIST:
        return cel_type_holding(&checker->pool, KIND_LIST, type);
    case NODE_TRANSFORM_MAP:
        return cel_type_map(&checker->pool, first.type, type);
    case NODE_TRANSFORM_ENTRIES:
        return cel_expect(checker, body, type, KIND_MAP);
    case NODE_OPTIONAL_MAP:
        return cel_type_holding(&checker->pool, KIND_OPTIONAL, type);
    case NODE_OPTIONAL_FLAT_MAP:
        return cel_expect(checker, body, type, KIND_OPTIONAL);
    default:
        return cel_expect(checker, body, type, KIND_BOOL);
    }
}
