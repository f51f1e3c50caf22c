#include "graph/cel/macro.h"

#include "graph/cel/function.h"

static const struct macro {
    const char *name;
    size_t variable_count;
    size_t expression_count; /* two is a filter and a body */
    enum cel_node_kind kind;
} macros[] = {
    {"all", 1, 1, NODE_ALL},
    {"all", 2, 1, NODE_ALL},
    {"exists", 1, 1, NODE_EXISTS},
    {"exists", 2, 1, NODE_EXISTS},
    {"exists_one", 1, 1, NODE_EXISTS_ONE},
    {"exists_one", 2, 1, NODE_EXISTS_ONE},
    {"existsOne", 1, 1, NODE_EXISTS_ONE},
    {"existsOne", 2, 1, NODE_EXISTS_ONE},
    {"filter", 1, 1, NODE_FILTER},
    {"map", 1, 1, NODE_TRANSFORM_LIST},
    {"map", 1, 2, NODE_TRANSFORM_LIST},
    {"transformList", 2, 1, NODE_TRANSFORM_LIST},
    {"transformList", 2, 2, NODE_TRANSFORM_LIST},
    {"transformMap", 2, 1, NODE_TRANSFORM_MAP},
    {"transformMap", 2, 2, NODE_TRANSFORM_MAP},
    {"transformMapEntry", 2, 1, NODE_TRANSFORM_ENTRIES},
    {"transformMapEntry", 2, 2, NODE_TRANSFORM_ENTRIES},
    {"sortBy", 1, 1, NODE_SORT_BY},
    {"optMap", 1, 1, NODE_OPTIONAL_MAP},
    {"optFlatMap", 1, 1, NODE_OPTIONAL_FLAT_MAP},
};

bool cel_is_macro_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        if (text_equal(name, macros[i].name))
            return true;
    return text_equal(name, "has");
}

void cel_suggest_macros(struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        suggestion_offer(suggestion, macros[i].name);
    suggestion_offer(suggestion, "has");
}

static void remove_child(struct cel_node *node, size_t index)
{
    node->child_count--;
    for (size_t i = index; i < node->child_count; i++)
        node->children[i] = node->children[i + 1];
}

/* Moves the names after the receiver from the children to the variables. */
static bool expand_variables(struct cel_lexer *lexer, struct cel_node *call,
                             enum cel_node_kind kind, size_t count)
{
    call->kind = kind;
    call->variables[0] = call->variables[1] = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct cel_node *variable = call->children[1];
        if (variable->kind != NODE_NAME || variable->is_global)
            return syntax_error(lexer, variable->source.data, "%s() needs a variable's name here",
                                call->name);
        if (text_equal(variable->name, call->variables[0]))
            return syntax_error(lexer, variable->anchor, "the two variables have the same name");
        call->variables[i] = variable->name;
        remove_child(call, 1);
    }
    return true;
}

static bool expand_has(struct cel_lexer *lexer, struct cel_node *call)
{
    const struct cel_node *select = call->children[0];
    if (select->kind != NODE_SELECT || select->is_optional) {
        (void)syntax_error(lexer, select->source.data, "has() needs a field, as in has(a.b)");
        return error_hint(lexer->err, "to test for a key, write 'key' in map");
    }
    call->kind = NODE_HAS;
    call->name = select->name;
    call->anchor = select->anchor;
    call->children[0] = select->children[0];
    return true;
}

/* runtime.newCondition({type: ..., status: ...}) has bare words for keys. */
static bool quote_condition_keys(struct cel_lexer *lexer, struct cel_node *fields)
{
    if (fields->kind != NODE_MAP)
        return syntax_error(lexer, fields->source.data, "newCondition() needs a map literal");

    size_t required = 0;
    for (size_t i = 0; i < fields->child_count; i += 2) {
        struct cel_node *key = fields->children[i];
        const char *name = key->kind == NODE_NAME ? key->name : "";
        if (text_equal(name, "type") || text_equal(name, "status"))
            required++;
        else if (!text_equal(name, "reason") && !text_equal(name, "message"))
            return syntax_error(
                lexer, key->source.data,
                "a condition's keys are type, status, reason and message, unquoted");
        key->kind = NODE_LITERAL;
        key->literal = string_value(span_of(name));
    }
    return required == 2 ||
           syntax_error(lexer, fields->anchor, "a condition needs one type and one status");
}

static enum cel_node_kind call_kind(const struct cel_node *call)
{
    if (text_equal(call->name, "&&"))
        return NODE_AND;
    if (text_equal(call->name, "||"))
        return NODE_OR;
    if (text_equal(call->name, "?:"))
        return NODE_CHOICE;
    if (call->has_receiver && call->child_count == 2 &&
        (text_equal(call->name, "or") || text_equal(call->name, "orValue")))
        return NODE_FALLBACK;
    return NODE_CALL;
}

/* In json.marshal(x), `json` is part of the function's name even if a variable is called that. */
static void absorb_namespace(struct cel_node *call)
{
    AUTO_FREE char *name = text_format("%s.%s", call->children[0]->name, call->name);
    const struct cel_function *function = cel_function_named(name);
    if (!function)
        return;
    call->name = function->name;
    call->has_receiver = false;
    remove_child(call, 0);
}

bool cel_resolve_call(struct cel_lexer *lexer, struct cel_node *call)
{
    if (!call->has_receiver && call->child_count == 1 && text_equal(call->name, "has"))
        return expand_has(lexer, call);
    for (size_t i = 0; call->has_receiver && i < COUNT_OF(macros); i++)
        if (text_equal(call->name, macros[i].name) &&
            call->child_count == 1 + macros[i].variable_count + macros[i].expression_count)
            return expand_variables(lexer, call, macros[i].kind, macros[i].variable_count);

    if (call->has_receiver && call->children[0]->kind == NODE_NAME) {
        if (text_equal(call->children[0]->name, "cel") && text_equal(call->name, "bind") &&
            call->child_count == 4) {
            if (!expand_variables(lexer, call, NODE_BIND, 1))
                return false;
            remove_child(call, 0);
            return true;
        }
        absorb_namespace(call);
    }
    call->kind = call_kind(call);
    call->function = cel_function_named(call->name);
    if (text_equal(call->name, "runtime.newCondition") && call->child_count == 1)
        return quote_condition_keys(lexer, call->children[0]);
    return true;
}
