#include "cli/builtin_kinds.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/builtin.h"

#include <string.h>

static void list_field(const json_t *schema, const char *path, bool is_required, json_t *fields)
{
    const json_t *items = json_object_get(schema, "items");
    const json_t *element = items ?: schema;
    json_array_append_new(fields,
                          json_pack("{ss, ss+, sO*, sO*, so*}", "path", path, "type",
                                    items ? "[]" : "", json_text_at(element, "type") ?: "any",
                                    "default", json_object_get(schema, "default"), "values",
                                    json_object_get(schema, "enum"), "required",
                                    is_required ? json_true() : NULL));
    const char *name;
    json_t *member;
    json_object_foreach (json_object_get(element, "properties"), name, member) {
        AUTO_FREE char *inner = text_format("%s.%s", path, name);
        list_field(member, inner, json_strings_have(json_object_get(element, "required"), name),
                   fields);
    }
}

static json_t *list_kind(const struct definition *definition)
{
    json_t *fields = json_array();
    list_field(definition->spec_schema, "spec", false, fields);
    list_field(definition->status_schema, "status", false, fields);
    return json_pack("{ss++, ss, ss, so}", "apiVersion", definition->group, "/",
                     definition->version, "kind", definition->kind, "service", definition->group,
                     "fields", fields);
}

json_t *builtin_kinds(const struct catalog *catalog)
{
    CLEANUP(project_free_at)
    struct project *project = project_new(&(struct project_options){.catalog = catalog});
    json_auto_t *errors = json_array();
    size_t count;
    const struct fallback *texts = builtin_definitions(&count);
    bool ok = true;
    for (size_t i = 0; i < count; i++)
        ok = ok &&
             project_add_text(project, texts[i].name, texts[i].text, strlen(texts[i].text), errors);
    ok = ok && project_compile(project, errors);

    json_t *kinds = json_array();
    for (size_t i = 0; ok && i < project_definition_count(project); i++)
        json_array_append_new(kinds, list_kind(project_definition(project, i)));
    return kinds;
}
