/* Compiles a ResourceGraphDefinition: the schema of its instances, then its graph. */
#include "base/json.h"
#include "graph/compile/internal.h"
#include "graph/lifecycle.h"
#include "graph/limits.h"
#include "graph/manifest.h"
#include "graph/rollout.h"
#include "graph/schema/schema.h"

#include <string.h>

static void compile_spec(struct blueprint *blueprint, const json_t *declared,
                         struct reporter reporter)
{
    json_auto_t *problems = json_array();
    blueprint->secret_defaults = json_object();
    json_auto_t *spec =
        simple_schema_compile(json_object_get(declared, "spec"), json_object_get(declared, "types"),
                              blueprint->secret_defaults, problems);
    report_problems(reporter, problems);
    json_auto_t *instance =
        json_pack("{s:s, s:{s:O}}", "type", "object", "properties", "spec", spec);
    blueprint->instance_schema = object_schema_new(instance);
    blueprint->published_spec = schema_published(spec);
    blueprint->definition.spec_schema = blueprint->published_spec;
}

static void read_status(struct blueprint *blueprint, const json_t *status, struct reporter reporter)
{
    if (!json_is_object(status))
        return;
    blueprint->output_values = json_copy((json_t *)status);
    json_object_del(blueprint->output_values, "conditions");
    template_parse(&blueprint->outputs, blueprint->output_values, NULL, &blueprint->programs,
                   reporter);

    const json_t *conditions = json_object_get(status, "conditions");
    bool is_sound = !conditions || json_is_array(conditions);
    for (size_t i = 0; i < json_array_size(conditions); i++)
        is_sound &= text_is_one_expression(json_string_value(json_array_get(conditions, i)));
    AUTO_FREE char *text = json_canonical(conditions);
    if (!is_sound && !strstr(text, "runtime."))
        project_warn(blueprint->project, origin_locate(reporter.origin, "conditions"),
                     "status.conditions is ignored, and the newest kro refuses it; write each "
                     "condition as - ${runtime.newCondition({...})}");
    else if (is_sound)
        template_parse(&blueprint->conditions, conditions, NULL, &blueprint->programs,
                       reporter_for_member(reporter, "conditions"));
    else
        report_text(reporter, "conditions", "write each as - ${runtime.newCondition({...})}",
                    "must be a list of expressions");
}

/* Follows the value in step with the template's fields, of which *next is the first not yet met. */
static json_t *infer_schema(const struct template *outputs, const json_t *value, size_t *next)
{
    if (*next < outputs->field_count && outputs->fields[*next].source == value) {
        const json_t *type = outputs->fields[(*next)++].type;
        return type ? json_share(type) : json_object();
    }
    if (json_is_array(value)) {
        json_auto_t *items = NULL;
        for (size_t i = 0; i < json_array_size(value); i++) {
            json_auto_t *element = infer_schema(outputs, json_array_get(value, i), next);
            json_t *common = !items || json_equal(items, element) ? TAKE(element) : json_object();
            json_decref(items);
            items = common;
        }
        return json_pack("{s:s, s:O*}", "type", "array", "items", items);
    }
    if (!json_is_object(value))
        return json_pack("{s:s*}", "type", json_is_string(value) ? "string" : NULL);

    json_t *properties = json_object();
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        json_object_set_new(properties, key, infer_schema(outputs, member, next));
    return json_pack("{s:s, s:o}", "type", "object", "properties", properties);
}

static void infer_status(struct blueprint *blueprint)
{
    json_auto_t *none = json_object();
    const json_t *outputs = blueprint->output_values ? blueprint->output_values : none;
    json_t *status = infer_schema(&blueprint->outputs, outputs, &(size_t){0});
    blueprint->definition.output_types = blueprint->output_types = status;
    blueprint->published_status =
        json_object_size(outputs) ? schema_structure(status) : json_pack("{s:s}", "type", "object");
    blueprint->definition.status_schema = blueprint->published_status;

    json_auto_t *standard =
        json_pack("{s:{s:{s:s}, s:{s:s, s:O}}}", "properties", "state", "type", "string",
                  "conditions", "type", "array", "items", schema_builtin("Condition"));
    json_auto_t *with_status =
        json_pack("{s:{s:o}}", "properties", "status", json_overlay(standard, status));
    blueprint->object_schema = json_overlay(blueprint->instance_schema, with_status);
}

static void check_guard(const json_t *document, struct reporter reporter)
{
    struct error err;
    if (lifecycle_check(manifest_metadata(document, "annotations"), ANNOTATION_DATA_LOSS, &err))
        return;
    error_place(&err, origin_locate_annotation(reporter.origin, ANNOTATION_DATA_LOSS));
    report(reporter, "", &err);
}

static void check_rollout(const json_t *document, struct reporter reporter)
{
    struct rollout_settings settings;
    struct error err;
    if (rollout_settings_read(document, &settings, &err))
        return;
    error_place(&err, origin_locate(reporter.origin, "metadata.annotations"));
    report(reporter, "", &err);
}

void blueprint_compile_definition(struct project *project, struct blueprint *blueprint,
                                  struct diagnostics *diagnostics)
{
    const json_t *document = blueprint->document.value;
    const json_t *declared = json_at(document, "spec.schema");
    struct reporter reporter = {diagnostics, blueprint->document.origin, NULL};
    struct reporter in_schema =
        reporter_for_member(reporter_for_member(reporter, "spec"), "schema");
    size_t known_errors = diagnostics->count;

    blueprint->state = BLUEPRINT_COMPILING;
    json_array_append_new(project->open_definitions, json_string(blueprint->definition.kind));
    check_guard(document, reporter);
    check_rollout(document, reporter);
    check_failure_policy(document, reporter);
    compile_spec(blueprint, declared, in_schema);
    blueprint_read_resources(project, blueprint, diagnostics);
    json_array_remove(project->open_definitions, json_array_size(project->open_definitions) - 1);

    read_status(blueprint, json_object_get(declared, "status"),
                reporter_for_member(in_schema, "status"));
    blueprint_connect(blueprint, diagnostics);
    blueprint_check(blueprint, diagnostics);
    infer_status(blueprint);
    blueprint_check_conditions(blueprint, diagnostics);
    blueprint->definition.has_conditions = blueprint->conditions.field_count > 0;
    if (blueprint->depth == LIMIT_STACK_DEPTH + 1) {
        struct error err;
        error_format(&err, ERROR_LIMIT, "definitions nest beyond the limit of %d levels",
                     LIMIT_STACK_DEPTH);
        report(reporter, "", &err);
    }
    blueprint_conclude(blueprint, diagnostics, known_errors);
    if (blueprint->state != BLUEPRINT_SOUND)
        return;

    blueprint->sketch = stack_new_sketch(blueprint, diagnostics);
    blueprint->definition.sketch = blueprint->sketch;
    blueprint_conclude(blueprint, diagnostics, known_errors);
}
