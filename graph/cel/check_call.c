/* Checks a call against its function's signatures. */
#include "graph/cel/checker.h"
#include "graph/cel/function.h"
#include "graph/cel/lib/libraries.h"
#include "graph/cel/limits.h"
#include "graph/cel/macro.h"

/* What the type parameters A to Z stand for in one call. */
struct bindings {
    struct cel_pool *pool;
    const struct cel_type *types['Z' - 'A' + 1];
};

static bool may_bind(char parameter, enum cel_kind kind)
{
    if (kind == KIND_DYN)
        return true;
    if (parameter == 'N')
        return kind_is_number(kind) || kind == KIND_DURATION;
    return parameter != 'O' || kind_is_ordered(kind);
}

static bool match(struct bindings *bindings, const struct cel_type *wanted,
                  const struct cel_type *given)
{
    if (wanted->kind == KIND_PARAMETER) {
        const struct cel_type **bound = &bindings->types[wanted->parameter - 'A'];
        *bound = *bound ? cel_type_join(bindings->pool, *bound, given) : given;
        return *bound && may_bind(wanted->parameter, given->kind);
    }
    if (wanted->kind == KIND_DYN)
        return true;

    bool is_dyn = given->kind == KIND_DYN;
    return (is_dyn || wanted->kind == given->kind) &&
           (!wanted->key || match(bindings, wanted->key, is_dyn ? given : given->key)) &&
           (!wanted->element || match(bindings, wanted->element, is_dyn ? given : given->element));
}

static const struct cel_type *substitute(const struct bindings *bindings,
                                         const struct cel_type *type)
{
    if (type->kind == KIND_PARAMETER) {
        const struct cel_type *bound = bindings->types[type->parameter - 'A'];
        return bound ? bound : cel_type_simple(KIND_DYN);
    }
    if (!type->element)
        return type;
    const struct cel_type *element = substitute(bindings, type->element);
    return type->key ? cel_type_map(bindings->pool, substitute(bindings, type->key), element)
                     : cel_type_holding(bindings->pool, type->kind, element);
}

/* The result's type, or NULL if the signature does not fit. */
static const struct cel_type *apply(struct cel_checker *checker, const struct cel_node *call,
                                    const struct cel_signature *signature,
                                    const struct cel_type *const *arguments)
{
    if (signature->has_receiver != call->has_receiver ||
        signature->parameter_count != call->child_count)
        return NULL;

    struct bindings bindings = {.pool = &checker->pool};
    for (size_t i = 0; i < call->child_count; i++)
        if (!match(&bindings, signature->parameters[i], arguments[i]))
            return NULL;
    return substitute(&bindings, signature->result);
}

/* Finds a malformed pattern, duration or address now rather than halfway through an apply. */
static void try_literal(struct cel_checker *checker, const struct cel_node *node,
                        const struct cel_overload *overload)
{
    const struct cel_node *parsed = node->children[node->has_receiver];
    if (parsed->kind != NODE_LITERAL || checker->steps > CEL_MAX_STEPS)
        return;

    AUTO_RUN run = {.steps = checker->steps};
    struct cel_call call = {.run = &run, .variant = overload->variant};
    if (node->has_receiver)
        call.arguments[call.count++] = string_value(span_of(""));
    call.arguments[call.count++] = parsed->literal;
    struct cel_value result = overload->implementation(&call);
    checker->steps = run.steps;
    if (result.kind == KIND_ERROR)
        cel_report(checker, parsed, NULL, "%s", result.error.message);
}

static void check_format(struct cel_checker *checker, const struct cel_node *call)
{
    const struct cel_node *text = call->children[0];
    const struct cel_node *values = call->children[1];
    if (text->kind != NODE_LITERAL || values->kind != NODE_LIST)
        return;
    for (size_t i = 0; i < values->child_count; i++)
        if (values->children[i]->is_optional_entry)
            return;

    size_t wanted;
    if (!cel_count_format_clauses(text->literal.text, &wanted))
        cel_report(checker, text, "write %% for a percent sign", "the format is malformed");
    else if (wanted != values->child_count)
        cel_report(checker, values, NULL, "the format takes %zu values, not %zu", wanted,
                   values->child_count);
}

static const struct cel_type *report_function(struct cel_checker *checker,
                                              const struct cel_node *call)
{
    if (cel_is_macro_name(call->name))
        return cel_report(checker, call, "for example: has(a.b), items.map(item, item.name)",
                          "%s() is not given the arguments that it takes", call->name);

    struct suggestion suggestion = {.word = call->name};
    cel_suggest_functions(&suggestion);
    cel_suggest_macros(&suggestion);
    return cel_report(checker, call, cel_show_suggestion(checker, &suggestion),
                      "there is no function \"%s\"", call->name);
}

static const struct cel_type *report_mismatch(struct cel_checker *checker,
                                              const struct cel_node *call,
                                              const struct cel_type *const *arguments)
{
    AUTO_BUFFER types = {0};
    bool has_optional = false;
    for (size_t i = 0; i < call->child_count; i++) {
        buffer_printf(&types, "%s%s", i ? ", " : "", cel_show_type(checker, arguments[i]));
        has_optional |= arguments[i]->kind == KIND_OPTIONAL;
    }
    AUTO_BUFFER hint = {0};
    if (has_optional && call->kind != NODE_FALLBACK)
        buffer_add_text(&hint, "unwrap the optional with .orValue(...)");
    else if (!is_one_of(call->name[0], LETTERS) || text_equal(call->name, "in"))
        buffer_add_text(&hint,
                        "no type turns into another by itself; use string(), int() or double()");
    else
        for (size_t i = 0; i < call->function->count; i++)
            buffer_printf(&hint, "%s%s", i ? "; " : "there is ",
                          call->function->signatures[i].overload->signature);

    AUTO_FREE char *message = cel_describe_mismatch(call->name, buffer_text(&types));
    return cel_report(checker, call, buffer_text(&hint), "%s", message);
}

const struct cel_type *cel_check_call(struct cel_checker *checker, const struct cel_node *node,
                                      const struct cel_local *locals)
{
    if (!node->function && cel_is_macro_name(node->name))
        return report_function(checker, node);

    const struct cel_type **arguments = (const struct cel_type **)cel_pool_allocate(
        &checker->pool, node->child_count, sizeof(struct cel_type *));
    for (size_t i = 0; i < node->child_count; i++)
        arguments[i] = cel_check_node(checker, node->children[i], locals);
    if (!node->function)
        return report_function(checker, node);

    const struct cel_type *result = NULL;
    for (size_t i = 0; i < node->function->count; i++) {
        const struct cel_signature *signature = &node->function->signatures[i];
        const struct cel_type *type = apply(checker, node, signature, arguments);
        if (!type)
            continue;
        if (signature->overload->traits & TRAIT_PARSES)
            try_literal(checker, node, signature->overload);
        result = !result || result == type ? type : cel_type_simple(KIND_DYN);
    }
    if (result && text_equal(node->name, "format"))
        check_format(checker, node);
    return result ? result : report_mismatch(checker, node, arguments);
}
