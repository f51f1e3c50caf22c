/* From the templates of a project to its ResourceGraphs. */
#include "graph/cloudformation/internal.h"

#include <string.h>

static char *stack_name_of(const struct project *project, const struct template_source *source)
{
    const char *given = json_text_at(source->artifact, "name") ?: project->name ?: project->template_count == 1 ? project->taken_over : NULL;
    const char *file = strrchr(source->file->name, '/') ? strrchr(source->file->name, '/') + 1
                                                        : source->file->name;
    return given ? text_copy(given) : text_copy_part(file, strcspn(file, "."));
}

static bool check_name(const struct conversion *conversion, struct error *err)
{
    const struct project *project = conversion->project;
    bool is_of_file = !conversion->source->artifact && !project->name && !project->taken_over;
    /* So many files have that name that two would soon be taken for one stack. */
    if (!is_of_file || !conversion->account || !text_is_one_of(conversion->name, "template"))
        return true;
    error_format(err, ERROR_INVALID, "this template's stack needs a name");
    return error_hint(err, "give it one with --name");
}

static bool identify(struct conversion *conversion, struct error *err)
{
    const struct template_account *account = conversion->account;
    const json_t *artifact = conversion->source->artifact;
    const char *wanted = json_text_at(artifact, "account");
    if (!account) {
        conversion->aws = json_pack(
            "{so, so, so}", "accountID", expression_new(SORT_TEXT, "aws.accountID"), "partition",
            expression_new(SORT_TEXT, "aws.partition"), "region",
            json_share(json_at(artifact, "region")) ?: expression_new(SORT_TEXT, "aws.region"));
        return true;
    }
    if (!account->identify(account->context, json_text_at(artifact, "region"), &conversion->aws,
                           err))
        return false;
    if (!wanted || text_equal(wanted, json_text_at(conversion->aws, "accountID")))
        return true;
    error_format(err, ERROR_REFUSED,
                 "the stack %s is for account %s, but these credentials are for account %s",
                 conversion->name, wanted, json_text_at(conversion->aws, "accountID"));
    return error_hint(
        err, "choose the stacks of one account with --stack, and its credentials with --profile");
}

static void open_conversion(struct conversion *conversion)
{
    const struct template_source *source = conversion->source;
    struct error err;
    conversion->name = stack_name_of(conversion->project, source);
    conversion->params = json_object();
    conversion->nodes = json_array();
    conversion->parts = json_object();
    if (check_name(conversion, &err) && identify(conversion, &err))
        conversion->root =
            stack_open(conversion, NULL, source->file, source->document, text_copy(""), NULL);
    else
        diagnostics_add(conversion->diagnostics, error_to_json(&err));
}

static void close_conversion(struct conversion *conversion)
{
    for (size_t i = 0; i < conversion->stack_count; i++)
        stack_close(conversion->stacks[i]);
    free((void *)conversion->stacks);
    json_t *owned[] = {conversion->aws, conversion->params, conversion->nodes, conversion->parts,
                       conversion->live};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
    free(conversion->origins);
    free(conversion->name);
}

/* A resource that is left out, or that became no node, is not waited for. */
static void name_dependencies(const struct conversion *conversion, const char *id,
                              json_t *annotations)
{
    const json_t *resources = json_object_get(annotations, ANNOTATION_DEPENDS_ON);
    json_auto_t *ids = json_object();
    for (size_t i = 0; i < json_array_size(resources); i++) {
        const json_t *parts =
            json_object_get(conversion->parts, json_string_value(json_array_get(resources, i)));
        for (size_t j = 0; j < json_array_size(parts); j++)
            json_object_set_new(ids, json_string_value(json_array_get(parts, j)), json_true());
    }
    json_object_del(ids, id);
    json_auto_t *sorted = json_keys_sorted(ids);
    AUTO_FREE char *list = json_strings_join(sorted, ",");
    if (*list)
        json_object_set_new(annotations, ANNOTATION_DEPENDS_ON, json_string(list));
    else
        json_object_del(annotations, ANNOTATION_DEPENDS_ON);
}

static void add_outputs(struct template_stack *stack, json_t *outputs)
{
    AUTO_FREE char *prefix = *stack->prefix ? template_variable(stack->prefix) : text_copy("");
    json_auto_t *exports = exports_of(stack);
    const char *region = json_text_at(stack->conversion->aws, "region");
    const char *name;
    json_t *value;
    json_object_foreach (stack->parent ? NULL : stack->outputs, name, value)
        if (!json_is_null(value))
            json_object_set_new(outputs, name, value_to_template(value, NULL));
    /* Those of a nested stack count only if they are exported. */
    json_object_foreach (region ? exports : NULL, name, value) {
        AUTO_FREE char *key = text_format("%s%s", prefix, json_string_value(value));
        json_auto_t *entry = json_pack("{s{s{ss}}}", EXPORTS_OUTPUT, region, name, key);
        json_auto_t *output = stack_output(stack, json_string_value(value), (struct written){0});
        json_object_set_new(outputs, key, value_to_template(output, NULL));
        json_object_update_recursive(outputs, entry);
    }
}

static json_t *stack_annotations(const struct conversion *conversion)
{
    const json_t *artifact = conversion->source->artifact;
    struct written whole = {.origin = conversion->root->origin};
    bool is_protected = json_is_true(json_at(artifact, "isProtected"));
    if (is_protected)
        warn_at(conversion->root, whole,
                "the termination protection of %s refuses edits that lose data, but not \"stackctl "
                "delete\"",
                conversion->name);
    if (json_is_true(json_at(artifact, "hasTags")))
        warn_at(conversion->root, whole,
                "the tags of the stack %s itself are not passed on to its resources; use Tags.of() "
                "in the app",
                conversion->name);
    return json_pack("{ss, ss, sO*, ss*}", ANNOTATION_TEMPLATE, conversion->name,
                     ANNOTATION_PREFIX "retain-dependencies", "false", ANNOTATION_REGION,
                     json_at(artifact, "region"), ANNOTATION_DATA_LOSS,
                     is_protected ? "refuse" : NULL);
}

static json_t *make_graph(struct conversion *conversion)
{
    take_over_begin(conversion);
    stack_convert(conversion->root);
    take_over_check(conversion);
    json_t *outputs = json_object();
    for (size_t i = 0; i < conversion->stack_count; i++)
        add_outputs(conversion->stacks[i], outputs);
    const json_t *dependencies = json_at(conversion->source->artifact, "dependencies");
    for (size_t i = 0; i < json_array_size(dependencies); i++)
        free(read_stack(conversion, json_string_value(json_array_get(dependencies, i))));
    add_assets(conversion);
    note_moves(conversion);
    for (size_t i = 0; i < json_array_size(conversion->nodes); i++) {
        const json_t *node = json_array_get(conversion->nodes, i);
        name_dependencies(conversion, json_text_at(node, "id"),
                          json_at(node, "template.metadata.annotations"));
    }
    return json_pack("{ss, ss, s{ss, so}, s{sO, sO, so}}", "apiVersion", STACKCTL_GROUP "/v1alpha1",
                     "kind", "ResourceGraph", "metadata", "name", conversion->name, "annotations",
                     stack_annotations(conversion), "spec", "params", conversion->params,
                     "resources", conversion->nodes, "outputs", outputs);
}

static void add_document(struct conversion *conversion)
{
    struct project *project = conversion->project;
    size_t known_errors = conversion->diagnostics->count;
    json_auto_t *graph = make_graph(conversion);
    if (conversion->diagnostics->count > known_errors)
        return;
    const struct yaml_place *whole = conversion->root->origin.place;
    struct yaml_place *spec = yaml_place_like(conversion->source->file, whole);
    yaml_place_alias(spec, "outputs", whole, "Outputs");
    struct yaml_place *place = yaml_place_like(conversion->source->file, whole);
    yaml_place_add(place, "spec", spec);
    *APPEND(project->documents, project->document_count) =
        (struct document){TAKE(graph),
                          {conversion->source->file, place},
                          DOCUMENT_RESOURCE_GRAPH,
                          conversion->origins};
    *APPEND(project->node_origins, project->node_origin_count) = TAKE(conversion->origins);
}

void project_convert_templates(struct project *project, struct diagnostics *diagnostics)
{
    size_t count = project->template_count;
    AUTO_FREE struct conversion *conversions = memory_allocate(count + 1, sizeof *conversions);
    bool can_take_over = count == 1;
    for (size_t i = 0; i < count; i++) {
        conversions[i] = (struct conversion){project,          diagnostics,
                                             project->account, &project->templates[i],
                                             conversions,      .peer_count = count};
        open_conversion(&conversions[i]);
        can_take_over |= text_equal(conversions[i].name, project->taken_over);
    }
    if (project->taken_over && !can_take_over)
        report_text((struct reporter){.diagnostics = diagnostics}, "", NULL,
                    "--from-cloudformation needs one template, or a stack named %s",
                    project->taken_over);
    for (size_t i = 0; i < count; i++)
        if (conversions[i].root && !json_is_blank(conversions[i].root->template))
            add_document(&conversions[i]);
    for (size_t i = 0; i < count; i++)
        close_conversion(&conversions[i]);
    project_drop_templates(project);
}

void project_drop_templates(struct project *project)
{
    while (project->template_count)
        json_decref(project->templates[--project->template_count].artifact);
    free(TAKE(project->templates));
}
