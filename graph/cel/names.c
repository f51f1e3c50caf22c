#include "graph/cel/names.h"

static struct cel_meaning resolve_global(const char *name, const struct cel_scope *scope)
{
    struct cel_variable variable = {0};
    if (scope && scope->find && scope->find(scope->context, name, &variable))
        return (struct cel_meaning){.kind = MEANS_VARIABLE, .variable = variable};
    enum cel_kind type;
    if (cel_kind_named(name, &type))
        return (struct cel_meaning){.kind = MEANS_TYPE, .type = type};
    return (struct cel_meaning){.kind = MEANS_NOTHING};
}

struct cel_meaning cel_resolve(const struct cel_node *node, const struct cel_local *locals,
                               const struct cel_scope *scope)
{
    if (node->kind == NODE_NAME) {
        for (; locals && !node->is_global; locals = locals->outer)
            if (text_equal(locals->name, node->name))
                return (struct cel_meaning){.kind = MEANS_LOCAL, .local = locals};
        return resolve_global(node->name, scope);
    }
    if (node->kind != NODE_SELECT || !node->dotted_name)
        return (struct cel_meaning){.kind = MEANS_NOTHING};

    const struct cel_node *root = node;
    while (root->kind == NODE_SELECT)
        root = root->children[0];
    if (cel_resolve(root, locals, scope).kind != MEANS_NOTHING)
        return (struct cel_meaning){.kind = MEANS_NOTHING};
    return resolve_global(node->dotted_name, scope);
}
