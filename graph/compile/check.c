/* The static checker: the names and types in every expression. */
#include "base/input_error.h"
#include "base/json.h"
#include "base/words.h"
#include "graph/compile/internal.h"
#include "graph/schema/schema.h"

#include <string.h>

enum clause {
    CLAUSE_BODY,
    CLAUSE_INCLUDE_WHEN,
    CLAUSE_FOR_EACH,
    CLAUSE_READY_WHEN,
    CLAUSE_OUTPUTS,
    CLAUSE_CONDITIONS,
};

struct checker {
    const struct blueprint *blueprint;
    const struct node *node; /* NULL for outputs and conditions */
    enum clause clause;
    const struct template *template;
    struct diagnostics *diagnostics;
};

static bool is_iterator(const struct node *node, const char *name, size_t *dimension)
{
    for (*dimension = 0; node && *dimension < json_array_size(node->for_each.value); ++*dimension)
        if (text_equal(node_iterator(node, *dimension), name))
            return true;
    return false;
}

static bool find_own_variable(const struct node *node, const char *name, struct cel_variable *ret)
{
    if (text_equal(name, "each")) {
        ret->schema = node->object_schema;
        return node_is_collection(node) || node->has_selector;
    }
    ret->schema = node->schema;
    return text_equal(name, node->id) && !node_is_collection(node);
}

static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    const struct checker *checker = context;
    const struct blueprint *blueprint = checker->blueprint;
    const struct node *node = blueprint_node(blueprint, name);
    size_t dimension;

    if (checker->clause == CLAUSE_READY_WHEN)
        return find_own_variable(checker->node, name, ret);
    if (checker->clause == CLAUSE_BODY && is_iterator(checker->node, name, &dimension)) {
        const struct template *lists = &checker->node->for_each;
        bool are_all_lists = lists->field_count == json_array_size(lists->value);
        ret->schema = are_all_lists ? schema_items(lists->fields[dimension].type) : NULL;
        return true;
    }
    /* A condition may read the instance's status, which its schema leaves out. */
    const json_t *instance = checker->clause == CLAUSE_CONDITIONS && blueprint->object_schema
                                 ? blueprint->object_schema
                                 : blueprint->instance_schema;
    ret->schema = node                         ? node->schema
                  : text_equal(name, "schema") ? instance
                  : text_equal(name, "params") ? blueprint->params_schema
                  : text_equal(name, "aws")    ? schema_builtin("Aws")
                                               : NULL;
    return ret->schema;
}

static void suggest_variable(void *context, struct suggestion *suggestion)
{
    const struct checker *checker = context;
    if (!blueprint_affords_suggestions(checker->blueprint, checker->diagnostics))
        return;
    if (checker->clause == CLAUSE_READY_WHEN) {
        suggestion_offer(suggestion,
                         node_is_collection(checker->node) ? "each" : checker->node->id);
        return;
    }
    blueprint_suggest(checker->blueprint, suggestion);
    for (size_t i = 0; checker->clause == CLAUSE_BODY && node_iterator(checker->node, i); i++)
        suggestion_offer(suggestion, node_iterator(checker->node, i));
    suggestion_offer(suggestion, checker->blueprint->params_schema ? "params" : "schema");
    suggestion_offer(suggestion, "aws");
}

static void report_in_field(const struct checker *checker, const struct template_field *field,
                            size_t offset, struct error *err)
{
    static const char *const labels[] = {
        [CLAUSE_BODY] = "",
        [CLAUSE_INCLUDE_WHEN] = "includeWhen",
        [CLAUSE_FOR_EACH] = "forEach",
        [CLAUSE_READY_WHEN] = "readyWhen",
        [CLAUSE_OUTPUTS] = "output ",
        [CLAUSE_CONDITIONS] = "conditions",
    };
    if (!checker->diagnostics->is_cut_short)
        field_place_error(checker->template, field, offset, err);
    error_format_context(err, "%s%s", labels[checker->clause], field->path);
    const char *id = checker->node && *checker->node->id ? checker->node->id : NULL;
    report((struct reporter){checker->diagnostics, checker->template->origin, id}, "", err);
}

/* "params" or "schema.spec", if that has a field of this name; else NULL. */
static const char *home_of_input(const struct blueprint *blueprint, const char *name)
{
    const json_t *inputs = blueprint->params_schema
                               ? blueprint->params_schema
                               : schema_member(blueprint->instance_schema, "spec");
    if (!json_object_get(json_object_get(inputs, "properties"), name))
        return NULL;
    return blueprint->params_schema ? "params" : "schema.spec";
}

/* For a name that exists, but not here. */
static bool check_reach(const struct checker *checker, const char *name, struct error *err)
{
    const struct blueprint *blueprint = checker->blueprint;
    struct cel_variable variable = {0};
    if (find_variable((void *)checker, name, &variable))
        return true;

    bool is_own_iterator = is_iterator(checker->node, name, &(size_t){0});
    if (checker->clause == CLAUSE_READY_WHEN &&
        (is_own_iterator || blueprint_node(blueprint, name) || text_equal(name, "schema") ||
         text_equal(name, "params") || text_equal(name, "aws"))) {
        error_format(err, ERROR_INVALID, "cannot read \"%s\" here", name);
        return error_hint(err, "readyWhen sees only the object itself, as `%s`",
                          node_is_collection(checker->node) ? "each" : checker->node->id);
    }
    if (is_own_iterator)
        return error_set(err, ERROR_INVALID, "only the template can read the iterator \"%s\"",
                         name);
    if (text_equal(name, "each"))
        return error_set(err, ERROR_INVALID, "`each` exists only in the readyWhen of a collection");
    if (text_equal(name, "params")) {
        error_format(err, ERROR_INVALID, "a definition has no `params`");
        return error_hint(err, "its inputs are under schema.spec");
    }
    const char *home = home_of_input(blueprint, name);
    if (home) {
        error_format(err, ERROR_INVALID, "there is no variable \"%s\"", name);
        return error_hint(err, "did you mean \"%s.%s\"?", home, name);
    }
    return true;
}

static bool check_usage(const struct checker *checker, const struct template_field *field,
                        size_t *offset, struct error *err)
{
    if (field_calls(field, "omit") && (checker->clause != CLAUSE_BODY || !field->is_whole ||
                                       text_equal(field->path, "metadata.name")))
        return error_set(err, ERROR_INVALID,
                         "omit() can only stand for a whole, optional field of a template");
    if (checker->clause != CLAUSE_CONDITIONS &&
        (field_calls(field, "runtime.newCondition") || field_calls(field, "runtime.condition")))
        return error_set(err, ERROR_INVALID, "`runtime` exists only in status.conditions");

    struct reference_cursor cursor = {.field = field};
    for (const struct cel_reference *reference; (reference = reference_next(&cursor));)
        if (!reference->is_builtin && !check_reach(checker, reference->name, err)) {
            *offset = reference_offset(&cursor);
            return false;
        }
    return true;
}

static json_t *check_expression(const struct checker *checker, const struct template_field *field,
                                const struct expression *expression)
{
    struct cel_scope scope = {find_variable, suggest_variable, .context = (void *)checker};
    json_auto_t *mistakes = json_array();
    json_t *type = cel_check(expression->program, &scope, mistakes);
    for (size_t i = 0; i < json_array_size(mistakes); i++) {
        const json_t *mistake = json_array_get(mistakes, i);
        size_t offset = (size_t)json_integer_value(json_object_get(mistake, "offset"));
        struct error err;
        input_error_from_json(mistake, &err);
        report_in_field(checker, field, expression->start + strlen("${") + offset, &err);
    }
    return type;
}

static void warn_of_number_in_text(const struct checker *checker,
                                   const struct template_field *field,
                                   const struct expression *expression)
{
    const struct origin *origin = &checker->template->origin;
    const char *text = cel_program_text(expression->program);
    if (checker->blueprint->definition.kind)
        project_warn(checker->blueprint->project,
                     yaml_locate_within(origin->file, origin->place, field->path,
                                        json_string_value(field->source), expression->start),
                     "%s: the newest kro refuses ${%.200s} as part of a text; write "
                     "${string(%.200s)}",
                     field->path, text, text);
}

static json_t *check_text(const struct checker *checker, const struct template_field *field)
{
    json_t *string = json_share(schema_builtin("String"));
    for (size_t i = 0; i < field->expression_count; i++) {
        const struct expression *expression = &field->expressions[i];
        json_auto_t *type = check_expression(checker, field, expression);
        struct error err;
        if (cel_is_assignable(type, string, &err))
            continue;
        AUTO_FREE char *name = cel_type_name(type);
        if (text_is_one_of(name, "int uint double bool")) {
            warn_of_number_in_text(checker, field, expression);
            continue;
        }
        error_format(&err, ERROR_INVALID,
                     "only a string, a number or a boolean can be part of a text, and this is %s",
                     name);
        error_format_hint(&err, "write ${string(%.200s)}", cel_program_text(expression->program));
        report_in_field(checker, field, expression->start, &err);
    }
    return string;
}

static json_t *expected_type(const struct checker *checker, const struct template_field *field)
{
    if (checker->clause == CLAUSE_INCLUDE_WHEN || checker->clause == CLAUSE_READY_WHEN)
        return json_share(schema_builtin("Boolean"));
    if (checker->clause == CLAUSE_FOR_EACH)
        return json_pack("{s:s, s:{}}", "type", "array", "items");
    return json_share(field->expected);
}

static void check_field(const struct checker *checker, struct template_field *field)
{
    struct error err;
    size_t offset = 0;
    /* A condition or a list with text around it has already been refused. */
    bool allows_text = checker->clause == CLAUSE_BODY || checker->clause == CLAUSE_OUTPUTS;
    if (!field->expression_count || (!field->is_whole && !allows_text))
        return;
    if (!check_usage(checker, field, &offset, &err)) {
        report_in_field(checker, field, offset, &err);
        return;
    }
    field->type = field->is_whole ? check_expression(checker, field, &field->expressions[0])
                                  : check_text(checker, field);
    json_auto_t *expected = expected_type(checker, field);
    if (!cel_is_assignable(field->type, expected, &err))
        report_in_field(checker, field, 0, &err);
}

static void check_clause(struct checker checker, enum clause clause, struct template *template)
{
    checker.clause = clause;
    checker.template = template;
    for (size_t i = 0; i < template->field_count; i++)
        check_field(&checker, &template->fields[i]);
}

static void check_node(struct blueprint *blueprint, struct node *node,
                       struct diagnostics *diagnostics)
{
    struct checker checker = {.blueprint = blueprint, .node = node, .diagnostics = diagnostics};
    check_clause(checker, CLAUSE_FOR_EACH, &node->for_each);
    check_clause(checker, CLAUSE_INCLUDE_WHEN, &node->include_when);
    check_clause(checker, CLAUSE_READY_WHEN, &node->ready_when);
    check_clause(checker, CLAUSE_BODY, &node->body);
    if (node->kind)
        node_check_template(blueprint, node, diagnostics);
}

void blueprint_check(struct blueprint *blueprint, struct diagnostics *diagnostics)
{
    for (size_t i = 0; i < blueprint->node_count; i++)
        check_node(blueprint, &blueprint->nodes[i], diagnostics);
    check_clause((struct checker){.blueprint = blueprint, .diagnostics = diagnostics},
                 CLAUSE_OUTPUTS, &blueprint->outputs);
}

void blueprint_check_conditions(struct blueprint *blueprint, struct diagnostics *diagnostics)
{
    check_clause((struct checker){.blueprint = blueprint, .diagnostics = diagnostics},
                 CLAUSE_CONDITIONS, &blueprint->conditions);
}
