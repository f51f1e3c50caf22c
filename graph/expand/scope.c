/* The variables that an expression sees. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"
#include "graph/schema/schema.h"

static bool is_absent(const struct scope *scope, const struct slot *slot)
{
    return slot != scope->trial &&
           (slot->state == SLOT_SKIPPED || (scope->hides_unfinished && !slot_is_finished(slot)));
}

static bool find_node(const struct scope *scope, const struct node *node, struct cel_variable *ret)
{
    const struct slot *slot = &scope->frame->slots[node->index];
    ret->schema = node->schema;
    ret->value = slot == scope->trial ? scope->trial_value : slot->value;
    ret->is_provisional = slot != scope->trial && slot->is_provisional;
    return !is_absent(scope, slot);
}

static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    const struct scope *scope = context;
    const struct frame *frame = scope->frame;
    const struct blueprint *blueprint = frame->blueprint;
    const struct node *node = blueprint_node(blueprint, name);
    if (node)
        return find_node(scope, node, ret);

    for (size_t i = 0; scope->collection && node_iterator(scope->collection, i); i++)
        if (text_equal(node_iterator(scope->collection, i), name)) {
            *ret = (struct cel_variable){
                .value = scope->iterators ? scope->iterators[i] : NULL,
                .schema = schema_items(scope->collection->for_each.fields[i].type),
                .is_provisional = scope->has_provisional_iterators,
            };
            return true;
        }
    if (text_equal(name, "each") && scope->trial)
        *ret = (struct cel_variable){scope->each, scope->trial->node->object_schema, false};
    else if (text_equal(name, "schema") && scope->instance)
        *ret = (struct cel_variable){scope->instance, blueprint->object_schema, false};
    else if (text_equal(name, "schema"))
        *ret = (struct cel_variable){frame->instance, blueprint->instance_schema, false};
    else if (text_equal(name, "params"))
        *ret = (struct cel_variable){json_at(frame->instance, "spec.params"),
                                     blueprint->params_schema, false};
    else if (text_equal(name, "aws"))
        *ret = (struct cel_variable){frame->aws, schema_builtin("Aws"), false};
    return ret->schema;
}

static void suggest_variable(void *context, struct suggestion *suggestion)
{
    const struct blueprint *blueprint = ((const struct scope *)context)->frame->blueprint;
    if (blueprint_node(blueprint, suggestion->word))
        return;
    blueprint_suggest(blueprint, suggestion);
    suggestion_offer(suggestion, blueprint->params_schema ? "params" : "schema");
}

enum cel_outcome scope_evaluate(const struct scope *scope, const struct template_field *field,
                                json_t **ret, struct error *err)
{
    const json_t *entry = json_object_get(field->expected, "additionalProperties");
    struct cel_scope variables = {
        find_variable, suggest_variable, (void *)scope,
        .encodes_bytes =
            field->is_whole && text_equal(json_text_at(entry ?: field->expected, "format"), "byte"),
        .has_read_mask = scope->has_read_mask};
    /* A trial is repeated for as long as its object is awaited, so it has a budget of its own. */
    size_t *steps = scope->trial ? &(size_t){0} : &scope->frame->expansion->spent_steps;
    return field_evaluate(field, &variables, steps, ret, err);
}

const struct slot *scope_absent_node(const struct scope *scope, const struct template_field *field)
{
    struct reference_cursor cursor = {.field = field};
    for (const struct cel_reference *reference; (reference = reference_next(&cursor));) {
        const struct node *node = blueprint_node(scope->frame->blueprint, reference->name);
        if (node && is_absent(scope, &scope->frame->slots[node->index]))
            return &scope->frame->slots[node->index];
    }
    return NULL;
}

static enum verdict judge(const struct scope *scope, const struct template_field *field,
                          struct error *err)
{
    json_auto_t *result = NULL;
    enum cel_outcome outcome = scope_evaluate(scope, field, &result, err);
    if (outcome == CEL_MISSING || outcome == CEL_ERROR)
        return outcome == CEL_MISSING ? VERDICT_MISSING : VERDICT_ERROR;
    if (outcome == CEL_UNKNOWN)
        return VERDICT_UNKNOWN;

    const json_t *value = secret_content(result) ? secret_content(result) : result;
    /* An optional that is empty counts as false. */
    if (json_is_boolean(value) || json_is_null(value))
        return json_is_true(value) ? VERDICT_TRUE : VERDICT_FALSE;
    error_format(err, ERROR_INVALID, "%s is not true or false", json_string_value(field->source));
    return VERDICT_ERROR;
}

enum verdict scope_judge(const struct scope *scope, const struct template *conditions,
                         const struct template_field **culprit, struct error *err)
{
    enum verdict overall = VERDICT_TRUE;
    for (size_t i = 0; i < conditions->field_count; i++) {
        enum verdict verdict = judge(scope, &conditions->fields[i], err);
        /* After a condition that is not known, a later one may never be reached. */
        if (verdict == VERDICT_TRUE || (overall == VERDICT_UNKNOWN && verdict != VERDICT_FALSE))
            continue;
        overall = verdict;
        *culprit = &conditions->fields[i];
        if (verdict != VERDICT_UNKNOWN)
            break;
    }
    return overall;
}
