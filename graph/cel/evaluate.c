#include "graph/cel/evaluate.h"

#include "graph/cel/collection.h"
#include "graph/cel/compare.h"
#include "graph/cel/function.h"
#include "graph/cel/names.h"
#include "graph/cel/view.h"

static struct cel_value evaluate_name(struct cel_run *run, const struct cel_node *node,
                                      const struct cel_local *locals)
{
    struct cel_meaning meaning = cel_resolve(node, locals, run->scope);
    switch (meaning.kind) {
    case MEANS_LOCAL:
        return meaning.local->value;
    case MEANS_VARIABLE:
        return cel_view(run, &meaning.variable);
    case MEANS_TYPE:
        return type_value(meaning.type);
    default:
        if (node->kind == NODE_SELECT)
            return cel_evaluate_access(run, node, locals);
        return cel_fail(run, "there is no variable \"%s\"", node->name);
    }
}

struct cel_value cel_as_optional(struct cel_run *run, struct cel_value value)
{
    if (value.kind == KIND_OPTIONAL || is_unsettled(value))
        return value;
    return cel_fail(run, "expected an optional, not %s", cel_kind_name(value.kind));
}

/* What the entries of a list or map literal have made of its size and keys. */
struct shape {
    bool is_unknown;
    bool is_secret;
};

/* Unwraps *value if it is an optional entry, and returns whether it is to be added. */
static bool admit(struct cel_run *run, const struct cel_node *entry, struct cel_value *value,
                  struct shape *shape)
{
    if (!entry->is_optional_entry)
        return value->kind != KIND_ERROR;

    *value = cel_as_optional(run, *value);
    shape->is_unknown |= value->kind == KIND_UNKNOWN;
    shape->is_secret |= value->is_secret;
    if (is_unsettled(*value) || !value->content)
        return false;
    *value = content_of(*value);
    return true;
}

static struct cel_value evaluate_list(struct cel_run *run, const struct cel_node *node,
                                      const struct cel_local *locals)
{
    AUTO_LIST list = {0};
    struct shape shape = {0};
    for (size_t i = 0; i < node->child_count; i++) {
        struct cel_value item = cel_evaluate_node(run, node->children[i], locals);
        if (admit(run, node->children[i], &item, &shape))
            cel_list_add(run, &list, item);
        if (item.kind == KIND_ERROR)
            return item;
    }
    return shape.is_unknown ? unknown_value()
                            : secret_if(shape.is_secret, cel_list_finish(run, &list));
}

static struct cel_value evaluate_map(struct cel_run *run, const struct cel_node *node,
                                     const struct cel_local *locals)
{
    AUTO_MAP map = {0};
    struct shape shape = {0};
    for (size_t i = 0; i < node->child_count; i += 2) {
        struct cel_value key = cel_evaluate_node(run, node->children[i], locals);
        if (key.kind == KIND_ERROR)
            return key;
        shape.is_unknown |= key.kind == KIND_UNKNOWN;
        struct cel_value value = cel_evaluate_node(run, node->children[i + 1], locals);
        if (admit(run, node->children[i + 1], &value, &shape))
            cel_map_add(run, &map, (struct cel_entry){key, value});
        if (value.kind == KIND_ERROR)
            return value;
    }
    return shape.is_unknown ? unknown_value()
                            : secret_if(shape.is_secret, cel_map_finish(run, &map));
}

static struct cel_value evaluate_call(struct cel_run *run, const struct cel_node *node,
                                      const struct cel_local *locals)
{
    if (!node->function)
        return cel_fail(run, "there is no function \"%s\"", node->name);
    if (node->child_count > CEL_MAX_ARGUMENTS)
        return cel_fail(run, "'%s' is given too many arguments", node->name);

    struct cel_call call = {.run = run, .count = node->child_count};
    bool is_unknown = false;
    for (size_t i = 0; i < call.count; i++) {
        call.arguments[i] = cel_evaluate_node(run, node->children[i], locals);
        if (call.arguments[i].kind == KIND_ERROR)
            return call.arguments[i];
        is_unknown |= call.arguments[i].kind == KIND_UNKNOWN;
    }
    return is_unknown ? unknown_value() : cel_dispatch(node->function, node->has_receiver, &call);
}

static struct cel_value evaluate_logic(struct cel_run *run, const struct cel_node *node,
                                       const struct cel_local *locals)
{
    struct cel_verdict verdict = {.decisive = node->kind == NODE_OR};
    for (size_t i = 0; i < node->child_count; i++)
        if (!cel_verdict_add(run, &verdict, cel_evaluate_node(run, node->children[i], locals)))
            break;
    return cel_verdict_value(&verdict);
}

static struct cel_value evaluate_choice(struct cel_run *run, const struct cel_node *node,
                                        const struct cel_local *locals)
{
    struct cel_value condition =
        cel_as_condition(run, cel_evaluate_node(run, node->children[0], locals));
    if (is_unsettled(condition))
        return condition;
    return secret_if(condition.is_secret,
                     cel_evaluate_node(run, node->children[condition.truth ? 1 : 2], locals));
}

static struct cel_value evaluate_fallback(struct cel_run *run, const struct cel_node *node,
                                          const struct cel_local *locals)
{
    bool unwraps = text_equal(node->name, "orValue");
    struct cel_value first =
        cel_as_optional(run, cel_evaluate_node(run, node->children[0], locals));
    if (is_unsettled(first))
        return first;
    if (first.content)
        return unwraps ? content_of(first) : first;

    struct cel_value second = cel_evaluate_node(run, node->children[1], locals);
    return secret_if(first.is_secret, unwraps ? second : cel_as_optional(run, second));
}

static struct cel_value evaluate_by_kind(struct cel_run *run, const struct cel_node *node,
                                         const struct cel_local *locals)
{
    switch (node->kind) {
    case NODE_LITERAL:
        return node->literal;
    case NODE_NAME:
    case NODE_SELECT:
        return evaluate_name(run, node, locals);
    case NODE_HAS:
    case NODE_INDEX:
        return cel_evaluate_access(run, node, locals);
    case NODE_LIST:
        return evaluate_list(run, node, locals);
    case NODE_MAP:
        return evaluate_map(run, node, locals);
    case NODE_CALL:
        return evaluate_call(run, node, locals);
    case NODE_AND:
    case NODE_OR:
        return evaluate_logic(run, node, locals);
    case NODE_CHOICE:
        return evaluate_choice(run, node, locals);
    case NODE_FALLBACK:
        return evaluate_fallback(run, node, locals);
    default:
        return cel_evaluate_macro(run, node, locals);
    }
}

struct cel_value cel_evaluate_node(struct cel_run *run, const struct cel_node *node,
                                   const struct cel_local *locals)
{
    if (!cel_spend(run, 1))
        return cel_stopped(run);
    struct cel_value value = evaluate_by_kind(run, node, locals);
    if (run->exceeded)
        return cel_stopped(run);
    if (value.kind == KIND_UNKNOWN)
        return (struct cel_value){.kind = KIND_UNKNOWN, .unknown = {NULL, &node->source}};
    return value;
}

enum cel_outcome cel_evaluate_counting(const struct cel_program *program,
                                       const struct cel_scope *scope, size_t *steps, json_t **ret,
                                       struct error *err)
{
    AUTO_RUN run = {.scope = scope};
    struct cel_value value = cel_evaluate_node(&run, program->root, NULL);
    while (value.kind == KIND_OPTIONAL && value.content)
        value = content_of(value);

    struct cel_value failure = value;
    json_t *json = value.kind == KIND_ERROR || value.kind == KIND_OMIT
                       ? NULL
                       : cel_export(&run, value, &failure);
    *steps += run.steps;
    if (value.kind == KIND_OMIT)
        return CEL_OMIT;
    if (json) {
        *ret = json;
        return value.kind == KIND_UNKNOWN ? CEL_UNKNOWN : CEL_VALUE;
    }
    if (run.exceeded) {
        error_format(err, ERROR_LIMIT, "%s", run.exceeded);
        return CEL_ERROR;
    }
    error_format(err, failure.error.is_missing ? ERROR_ABSENT : ERROR_INVALID, "%s",
                 failure.error.message);
    return failure.error.is_missing ? CEL_MISSING : CEL_ERROR;
}

enum cel_outcome cel_evaluate(const struct cel_program *program, const struct cel_scope *scope,
                              json_t **ret, struct error *err)
{
    return cel_evaluate_counting(program, scope, &(size_t){0}, ret, err);
}
