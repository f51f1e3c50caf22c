/* The value of an expression that is no part of the stack, in the stack's scope. */
#include "base/input_error.h"
#include "graph/expand/frame.h"

#include <string.h>

static bool evaluate_free(struct expansion *expansion, const struct template_field *field,
                          json_t **ret, struct error *err)
{
    if (expansion)
        expansion_run(expansion);
    struct scope scope = {.frame = expansion ? expansion->frames[0] : NULL};
    enum cel_outcome outcome =
        expansion ? scope_evaluate(&scope, field, ret, err)
                  : field_evaluate(field, &(struct cel_scope){0}, &(size_t){0}, ret, err);
    if (outcome == CEL_OMIT)
        return error_set(err, ERROR_INVALID, "omit() has no value outside a template");
    if (outcome == CEL_VALUE || outcome == CEL_UNKNOWN)
        return true;
    const struct slot *skipped = expansion ? scope_absent_node(&scope, field) : NULL;
    return skipped ? error_set(err, ERROR_ABSENT, "the node %s is skipped", skipped->key) : false;
}

bool expansion_evaluate(struct expansion *expansion, const char *text, json_t **ret,
                        struct error *err)
{
    CLEANUP(cel_program_free_at) struct cel_program *program = NULL;
    size_t offset;
    if (cel_parse(text, strlen(text), &program, &offset, err)) {
        struct template_field bare = {.expressions = &(struct expression){.program = program},
                                      .expression_count = 1,
                                      .is_whole = true};
        return evaluate_free(expansion, &bare, ret, err);
    }
    json_auto_t *source = json_string(text);
    if (!source || !text_has_expression(text))
        return error_wrap(err, "at character %zu", offset + 1);

    AUTO_DIAGNOSTICS diagnostics = {0};
    CLEANUP(programs_release) struct table programs = {0};
    CLEANUP(template_release) struct template template = {0};
    template_parse(&template, source, NULL, &programs,
                   (struct reporter){.diagnostics = &diagnostics});
    if (!diagnostics.count)
        return evaluate_free(expansion, &template.fields[0], ret, err);
    input_error_from_json(json_array_get(diagnostics.errors, 0), err);
    return false;
}

const char *item_node(const struct item *item, size_t *index, size_t *count)
{
    const struct member *member = (const struct member *)item;
    *index = member->index;
    *count = node_is_collection(member->slot->node) ? member->slot->member_count : 0;
    return member->slot->node->id;
}
