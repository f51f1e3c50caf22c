#include "graph/cel/checker.h"
#include "graph/cel/names.h"
#include "graph/cel/openapi.h"

enum { MOST_LISTED_FIELDS = 12 };

static const char *keep(struct cel_checker *checker, char *text)
{
    return cel_pool_adopt(&checker->pool, text, 0, free);
}

const struct cel_type *cel_report(struct cel_checker *checker, const struct cel_node *node,
                                  const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);

    struct error err;
    error_format(&err, ERROR_INVALID, "%s", message);
    error_format_hint(&err, "%s", hint ? hint : "");
    json_t *error = error_to_json(&err);
    json_object_set_new(error, "offset", json_integer(node->anchor - checker->program->text));
    json_array_append_new(checker->errors, error);
    return cel_type_simple(KIND_DYN);
}

const char *cel_show_type(struct cel_checker *checker, const struct cel_type *type)
{
    AUTO_BUFFER name = {0};
    cel_type_write(&name, type);
    return keep(checker, buffer_take(&name));
}

const char *cel_show_suggestion(struct cel_checker *checker, const struct suggestion *suggestion)
{
    if (!suggestion->best)
        return NULL;
    return keep(checker, text_format("did you mean \"%s\"?", suggestion->best));
}

const struct cel_type *cel_expect(struct cel_checker *checker, const struct cel_node *node,
                                  const struct cel_type *type, enum cel_kind kind)
{
    if (type->kind == kind)
        return type;

    const struct cel_type *dyn = cel_type_simple(KIND_DYN);
    const struct cel_type *wanted = cel_type_simple(kind);
    if (kind == KIND_MAP)
        wanted = cel_type_map(&checker->pool, dyn, dyn);
    else if (kind == KIND_LIST || kind == KIND_OPTIONAL)
        wanted = cel_type_holding(&checker->pool, kind, dyn);
    if (type->kind != KIND_DYN)
        cel_report(checker, node, NULL, "expected %s, not %s", cel_show_type(checker, wanted),
                   cel_show_type(checker, type));
    return wanted;
}

static const char *hint_at_fields(struct cel_checker *checker, const json_t *fields,
                                  const char *mistyped)
{
    struct suggestion suggestion = {.word = mistyped};
    AUTO_BUFFER all = {0};
    const char *name;
    json_t *field;
    json_object_foreach ((json_t *)fields, name, field) {
        suggestion_offer(&suggestion, name);
        buffer_printf(&all, "%s%s", all.length ? ", " : "its fields are ", name);
    }
    if (suggestion.best || json_object_size(fields) > MOST_LISTED_FIELDS)
        return cel_show_suggestion(checker, &suggestion);
    return keep(checker, buffer_take(&all));
}

static const struct cel_type *check_field(struct cel_checker *checker, const struct cel_node *node,
                                          const struct cel_type *map, const char *name)
{
    const json_t *fields = cel_openapi_fields(map->schema);
    if (!fields)
        return map->element;

    AUTO_BUFFER unescaped = {0};
    struct span key = span_of(name);
    if (!json_object_get(fields, name))
        key = cel_openapi_unescape(key, &unescaped);
    const json_t *schema = cel_openapi_member(map->schema, key);
    if (schema || !cel_openapi_is_closed(map->schema))
        return cel_type_of_schema(&checker->pool, schema);
    return cel_report(checker, node, hint_at_fields(checker, fields, name),
                      "%.*s has no field \"%s\"", SPAN_FORMAT(node->children[0]->source), name);
}

static const struct cel_type *check_select(struct cel_checker *checker, const struct cel_node *node,
                                           const struct cel_type *operand)
{
    if (operand->kind == KIND_DYN)
        return operand;
    if (operand->kind == KIND_MAP)
        return check_field(checker, node, operand, node->name);
    const char *hint = operand->kind == KIND_LIST ? "pick an item with [0], or use map()" : NULL;
    return cel_report(checker, node, hint, "%.*s is %s, which has no field \"%s\"",
                      SPAN_FORMAT(node->children[0]->source), cel_show_type(checker, operand),
                      node->name);
}

static const struct cel_type *check_index(struct cel_checker *checker, const struct cel_node *node,
                                          const struct cel_type *operand,
                                          const struct cel_local *locals)
{
    const struct cel_node *index = node->children[1];
    const struct cel_type *key = cel_check_node(checker, index, locals);
    if (operand->kind == KIND_DYN)
        return operand;

    const struct cel_type *wanted =
        operand->kind == KIND_LIST ? cel_type_simple(KIND_INT) : operand->key;
    if (!wanted || !cel_type_join(&checker->pool, wanted, key))
        return cel_report(checker, node, NULL, "%s cannot be indexed by %s",
                          cel_show_type(checker, operand), cel_show_type(checker, key));
    if (index->kind == NODE_LITERAL && key->kind == KIND_STRING)
        return check_field(checker, node, operand, index->literal.text.data);
    return operand->element;
}

static const struct cel_type *check_access(struct cel_checker *checker, const struct cel_node *node,
                                           const struct cel_local *locals)
{
    const struct cel_type *operand = cel_check_node(checker, node->children[0], locals);
    bool is_optional = node->is_optional || operand->kind == KIND_OPTIONAL;
    if (operand->kind == KIND_OPTIONAL)
        operand = operand->element;

    const struct cel_type *type = node->kind == NODE_INDEX
                                      ? check_index(checker, node, operand, locals)
                                      : check_select(checker, node, operand);
    if (node->kind == NODE_HAS)
        return cel_type_simple(KIND_BOOL);
    return is_optional ? cel_type_holding(&checker->pool, KIND_OPTIONAL, type) : type;
}

static const struct cel_type *report_name(struct cel_checker *checker, const struct cel_node *node,
                                          const struct cel_local *locals)
{
    struct suggestion suggestion = {.word = node->name};
    for (; locals; locals = locals->outer)
        if (locals->name)
            suggestion_offer(&suggestion, locals->name);
    if (checker->scope && checker->scope->suggest)
        checker->scope->suggest(checker->scope->context, &suggestion);
    return cel_report(checker, node, cel_show_suggestion(checker, &suggestion),
                      "there is no variable \"%s\"", node->name);
}

static const struct cel_type *check_name(struct cel_checker *checker, const struct cel_node *node,
                                         const struct cel_local *locals)
{
    struct cel_meaning meaning = cel_resolve(node, locals, checker->scope);
    switch (meaning.kind) {
    case MEANS_LOCAL:
        return meaning.local->type;
    case MEANS_VARIABLE:
        return cel_type_of_schema(&checker->pool, meaning.variable.schema);
    case MEANS_TYPE:
        return cel_type_simple(KIND_TYPE);
    default:
        return node->kind == NODE_SELECT ? check_access(checker, node, locals)
                                         : report_name(checker, node, locals);
    }
}

/* The type that covers every `stride`th child from `first` on; dyn if they are mixed. */
static const struct cel_type *check_entries(struct cel_checker *checker,
                                            const struct cel_node *node, size_t first,
                                            size_t stride, const struct cel_local *locals)
{
    const struct cel_type *common = NULL;
    for (size_t i = first; i < node->child_count; i += stride) {
        const struct cel_node *entry = node->children[i];
        const struct cel_type *type = cel_check_node(checker, entry, locals);
        if (entry->is_optional_entry)
            type = cel_expect(checker, entry, type, KIND_OPTIONAL)->element;
        common = common ? cel_type_join(&checker->pool, common, type) : type;
        if (!common)
            common = cel_type_simple(KIND_DYN);
    }
    return common ? common : cel_type_simple(KIND_DYN);
}

const struct cel_type *cel_check_node(struct cel_checker *checker, const struct cel_node *node,
                                      const struct cel_local *locals)
{
    switch (node->kind) {
    case NODE_LITERAL:
        return cel_type_simple(node->literal.kind);
    case NODE_NAME:
    case NODE_SELECT:
        return check_name(checker, node, locals);
    case NODE_HAS:
    case NODE_INDEX:
        return check_access(checker, node, locals);
    case NODE_LIST:
        return cel_type_holding(&checker->pool, KIND_LIST,
                                check_entries(checker, node, 0, 1, locals));
    case NODE_MAP: {
        const struct cel_type *key = check_entries(checker, node, 0, 2, locals);
        return cel_type_map(&checker->pool, key, check_entries(checker, node, 1, 2, locals));
    }
    default:
        return node_is_macro(node) ? cel_check_macro(checker, node, locals)
                                   : cel_check_call(checker, node, locals);
    }
}

json_t *cel_check(const struct cel_program *program, const struct cel_scope *scope, json_t *errors)
{
    struct cel_checker checker = {.program = program, .scope = scope, .errors = errors};
    json_t *schema = cel_type_to_schema(cel_check_node(&checker, program->root, NULL));
    cel_pool_release(&checker.pool);
    return schema;
}
