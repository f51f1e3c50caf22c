/* Compiles a ResourceGraph: the types of its parameters, then its graph. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/compile/internal.h"
#include "graph/schema/schema.h"

/* A mapping may be meant as a record or as a map, so only evaluation checks what is inside it. */
static json_t *schema_of_param(const json_t *value)
{
    value = secret_content(value) ? secret_content(value) : value;
    if (json_is_array(value))
        return json_pack("{s:s, s:{}}", "type", "array", "items");
    const char *type = json_is_string(value)    ? "string"
                       : json_is_integer(value) ? "integer"
                       : json_is_real(value)    ? "number"
                       : json_is_boolean(value) ? "boolean"
                                                : NULL;
    return json_pack("{s:s*}", "type", type);
}

static json_t *schema_of_params(const json_t *params)
{
    json_t *properties = json_object();
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)params, name, value)
        json_object_set_new(properties, name, schema_of_param(value));
    return json_pack("{s:s, s:o}", "type", "object", "properties", properties);
}

void blueprint_compile_graph(struct project *project, struct blueprint *blueprint,
                             struct diagnostics *diagnostics)
{
    const json_t *document = blueprint->document.value;
    struct reporter reporter = {diagnostics, blueprint->document.origin, NULL};
    size_t known_errors = diagnostics->count;

    json_auto_t *problems = json_array();
    schema_check(schema_builtin("ResourceGraph"), document, SCHEMA_WHOLE, "", problems);
    report_problems(reporter, problems);
    if (json_is_blank(json_object_get(document, "spec")))
        report_text(reporter, "", NULL, "a ResourceGraph needs spec.resources");

    json_auto_t *no_fields = json_pack("{s:s, s:{}}", "type", "object", "properties");
    blueprint->instance_schema = object_schema_new(no_fields);
    blueprint->params_schema = schema_of_params(json_at(document, "spec.params"));
    blueprint_read_resources(project, blueprint, diagnostics);
    reporter = reporter_for_member(reporter_for_member(reporter, "spec"), "outputs");
    template_parse(&blueprint->outputs, json_at(document, "spec.outputs"), NULL,
                   &blueprint->programs, reporter);
    template_refuse_unclosed(&blueprint->outputs, reporter);
    blueprint_connect(blueprint, diagnostics);
    blueprint_check(blueprint, diagnostics);
    blueprint_conclude(blueprint, diagnostics, known_errors);
}
