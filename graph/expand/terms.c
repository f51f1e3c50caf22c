#include "graph/expand/terms.h"

#include "base/json.h"
#include "base/path_step.h"
#include "base/placeholder.h"
#include "graph/cel/cel.h"
#include "graph/cel/openapi.h"
#include "graph/expand/frame.h"

#include <string.h>

struct subject {
    const char *name;
    const json_t *view;
    const json_t *schema;
};

/* Takes `part`, which may be NULL. */
static void keep(json_t *kept, const char *key, json_t *part)
{
    if (part)
        json_object_set_new(kept, key, part);
}

static void keep_own_meaning(json_t *kept, const json_t *schema)
{
    enum cel_kind kind = cel_openapi_kind(schema);
    if (kind == KIND_BYTES || kind == KIND_DURATION || kind == KIND_TIMESTAMP ||
        kind == KIND_DOUBLE) {
        keep(kept, "type", json_share(json_object_get(schema, "type")));
        keep(kept, "format", json_share(json_object_get(schema, "format")));
    }
    static const char *const of_lists[] = {"x-kubernetes-list-type", "x-kubernetes-list-map-keys"};
    for (size_t i = 0; i < COUNT_OF(of_lists); i++)
        keep(kept, of_lists[i], json_share(json_object_get(schema, of_lists[i])));
}

/* What the schema says, on the way to `path` and below it, that the JSON does not say itself: that
 * a text is a time, for one. NULL if there is nothing. */
static json_t *telling_part(const json_t *schema, const char *path)
{
    if (!schema)
        return NULL;
    json_auto_t *kept = json_object();
    AUTO_PATH_STEP step = {0};
    const char *rest = *path ? path_step_read(path, &step) : path;
    if (!*path)
        keep_own_meaning(kept, schema);
    keep(kept, "items", telling_part(json_object_get(schema, "items"), rest));
    keep(kept, "additionalProperties",
         telling_part(json_object_get(schema, "additionalProperties"), rest));

    json_auto_t *fields = json_object();
    const char *name;
    json_t *field;
    json_object_foreach ((json_t *)cel_openapi_fields(schema), name, field)
        if (!*path || field == path_step_follow(cel_openapi_fields(schema), &step))
            keep(fields, name, telling_part(field, rest));
    keep(kept, "properties", json_object_size(fields) ? TAKE(fields) : NULL);
    return json_object_size(kept) ? TAKE(kept) : NULL;
}

static void add_schema_for(json_t *terms, const struct cel_program *program, const json_t *schema)
{
    size_t count;
    const struct cel_reference *references = cel_references(program, &count);
    for (size_t i = 0; i < count; i++) {
        if (!text_equal(references[i].name, json_text_at(terms, "name")))
            continue;
        json_auto_t *part = telling_part(schema, references[i].path);
        keep(terms, "schema", json_overlay(json_object_get(terms, "schema"), part));
    }
}

json_t *terms_of_item(const struct item *item)
{
    const struct node *node = ((const struct member *)item)->slot->node;
    if (!node->ready_when.field_count)
        return NULL;

    json_t *terms = json_pack("{s:s, s:[]}", "name", node_is_collection(node) ? "each" : node->id,
                              "conditions");
    for (size_t i = 0; i < node->ready_when.field_count; i++) {
        const struct template_field *field = &node->ready_when.fields[i];
        if (!field->is_whole)
            continue;
        const struct cel_program *program = field->expressions[0].program;
        json_strings_add(json_object_get(terms, "conditions"), cel_program_text(program));
        add_schema_for(terms, program, node->object_schema);
    }
    return terms;
}

static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    const struct subject *subject = context;
    if (text_equal(name, subject->name))
        *ret = (struct cel_variable){.value = subject->view, .schema = subject->schema};
    return true;
}

bool terms_hold(const json_t *terms, const json_t *view, struct error *err)
{
    struct subject subject = {json_text_at(terms, "name"), view, json_object_get(terms, "schema")};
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
