/* Evaluates a.b, a.?b, has(a.b), a[b] and a[?b]. */
#include "graph/cel/collection.h"
#include "graph/cel/evaluate.h"
#include "graph/cel/number.h"

enum { LONGEST_SHOWN_OPERAND = 120 };

static struct span shown_operand(const struct cel_node *node)
{
    struct span source = node->children[0]->source;
    return source.length <= LONGEST_SHOWN_OPERAND ? source : span_of("the value");
}

static struct cel_value missing(struct cel_run *run, const struct cel_node *node,
                                struct cel_value operand, struct cel_value key)
{
    struct span shown = shown_operand(node);
    struct cel_value error =
        node->kind == NODE_INDEX
            ? cel_fail(run, "%.*s has no %s %s", SPAN_FORMAT(shown),
                       operand.kind == KIND_LIST ? "index" : "key", cel_quote(run, key))
            : cel_fail(run, "%.*s has no field \"%s\"", SPAN_FORMAT(shown), node->name);
    error.error.is_missing = true;
    return error;
}

/* Any whole number will do; one that is negative becomes too large for any list. */
static bool read_index(struct cel_value key, uint64_t *ret)
{
    int64_t whole = key.integer;
    if (!kind_is_number(key.kind) ||
        (key.kind == KIND_DOUBLE && !cel_double_is_int(key.real, &whole)))
        return false;
    *ret = (uint64_t)whole;
    return true;
}

static struct cel_value look_up(struct cel_run *run, const struct cel_node *node,
                                struct cel_value operand, struct cel_value key, bool is_optional)
{
    struct cel_value found = {0};
    bool is_there;
    uint64_t index;
    if (operand.kind == KIND_MAP) {
        is_there = cel_map_find(run, operand, key, &found);
    } else if (operand.kind == KIND_LIST && read_index(key, &index)) {
        is_there = index < cel_size(operand);
        if (is_there)
            found = cel_list_at(run, operand, index);
    } else if (is_optional && operand.kind != KIND_LIST) {
        return none_value();
    } else if (node->kind == NODE_INDEX) {
        return cel_fail(run, "%s cannot be indexed by %s", cel_kind_name(operand.kind),
                        cel_quote(run, key));
    } else if (operand.kind != KIND_LIST) {
        return missing(run, node, operand, key);
    } else {
        return cel_fail(run, "%.*s is a list, which has no fields",
                        SPAN_FORMAT(shown_operand(node)));
    }

    if (is_there)
        return is_optional ? cel_optional_of(run, found) : found;
    if (operand.is_provisional)
        return unknown_value();
    return is_optional ? none_value() : missing(run, node, operand, key);
}

static struct cel_value read_from(struct cel_run *run, const struct cel_node *node,
                                  struct cel_value operand, struct cel_value key)
{
    /* Once a chain has an optional in it, every later step is optional. */
    bool is_optional = node->is_optional || operand.kind == KIND_OPTIONAL;
    if (operand.kind == KIND_OPTIONAL && operand.content)
        operand = content_of(operand);

    struct cel_value result;
    if (node->kind == NODE_HAS)
        result = operand.kind == KIND_MAP ? cel_map_has(run, operand, key) : bool_value(false);
    else
        result = look_up(run, node, operand, key, is_optional);
    return secret_if(operand.is_secret || key.is_secret, result);
}

struct cel_value cel_evaluate_access(struct cel_run *run, const struct cel_node *node,
                                     const struct cel_local *locals)
{
    struct cel_value operand = cel_evaluate_node(run, node->children[0], locals);
    if (is_unsettled(operand))
        return operand;
    struct cel_value key = node->kind == NODE_INDEX
                               ? cel_evaluate_node(run, node->children[1], locals)
                               : string_value(span_of(node->name));
    return is_unsettled(key) ? key : read_from(run, node, operand, key);
}
