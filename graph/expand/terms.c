#include "graph/expand/terms.h"

#include "graph/base/json.h"
#include "graph/base/placeholder.h"
#include "graph/cel/cel.h"
#include "graph/expand/frame.h"

#include <string.h>

struct subject {
    const char *name;
    const json_t *view;
};

json_t *terms_of_item(const struct item *item)
{
    const struct node *node = ((const struct member *)item)->slot->node;
    if (!node->ready_when.field_count)
        return NULL;

    json_t *conditions = json_array();
    for (size_t i = 0; i < node->ready_when.field_count; i++) {
        const struct field *field = &node->ready_when.fields[i];
        if (field->is_whole)
            json_strings_add(conditions, cel_program_text(field->expressions[0].program));
    }
    return json_pack("{s:s, s:o}", "name", node_is_collection(node) ? "each" : node->id,
                     "conditions", conditions);
}

static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    const struct subject *subject = context;
    ret->value = text_equal(name, subject->name) ? subject->view : NULL;
    return true;
}

bool terms_hold(const json_t *terms, const json_t *view, struct error *err)
{
    struct subject subject = {json_text_at(terms, "name"), view};
    const struct cel_scope scope = {.find = find_variable, .context = &subject};
    const json_t *conditions = json_object_get(terms, "conditions");

    for (size_t i = 0; i < json_array_size(conditions); i++) {
        const char *text = json_string_value(json_array_get(conditions, i));
        CLEANUP(cel_program_free_at) struct cel_program *program = NULL;
        size_t offset;
        if (!cel_parse(text ? text : "", text ? strlen(text) : 0, &program, &offset, err))
            return error_wrap(err, "readyWhen");

        json_auto_t *result = NULL;
        enum cel_outcome outcome = cel_evaluate(program, &scope, &result, err);
        json_auto_t *plain = secret_reveal(result);
        if (outcome == CEL_ERROR)
            return error_wrap(err, "readyWhen");
        if (outcome != CEL_UNKNOWN && !json_is_true(plain))
            return error_set(err, ERROR_BUSY, "readyWhen ${%s}", text);
    }
    return true;
}
