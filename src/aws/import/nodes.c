/* From objects to nodes, with what the user should know of each. */
#include "aws/import/parts.h"

static void warn(const struct imported *imported, json_t *warnings, const char *format, ...)
    PRINTF_LIKE(3, 4);

static void warn(const struct imported *imported, json_t *warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(warnings, json_sprintf("%s: %s", imported->node_id, message));
}

static void warn_of_owners(const struct imported *imported, json_t *warnings)
{
    const struct object *object = imported->object;
    const char *stack = json_text_at(object->marks, MARK_STACK);
    if (stack && !json_at(object->marks, MARK_RETAINED))
        warn(imported, warnings, "stack %s holds it; another stack needs --take-over %s", stack,
             imported->node_id);

    const char *manager = json_text_at(imported->subject, "manager");
    const char *template =
        manager
            ? text_equal(manager, "cloudformation") ? json_text_at(imported->subject, "managedBy")
                                                    : NULL
            : json_string_value(
                  json_object_get(json_at(object->memo, "tags"), "aws:cloudformation:stack-name"));
    if (template)
        warn(imported, warnings,
             "CloudFormation stack %s made it; retain it there before you remove it from there",
             template);
    if (text_is_one_of(manager, "ack kubernetes"))
        warn(imported, warnings,
             "a controller in a cluster manages it, and must let go of it first");
}

/* An adopted object needs no more, but its replacement would. */
static void warn_of_gaps(const struct imported *imported, json_t *warnings)
{
    json_auto_t *manifest = json_pack("{sO}", "spec", imported->spec);
    json_auto_t *problems = json_array();
    if (imported->description)
        aws_check(imported->description, manifest, problems);
    const json_t *required = imported->type ? json_at(imported->type->source, "required") : NULL;
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *property = json_string_value(json_array_get(required, i));
        if (!json_object_get(imported->spec, property))
            aws_problem(problems, property, "%s is required", property);
    }
    size_t index;
    json_t *problem;
    json_array_foreach (problems, index, problem)
        warn(imported, warnings, "the file is not enough to create it anew: %s: %s",
             json_text_at(problem, "path"), json_text_at(problem, "message"));
}

static void describe(struct imported *imported, const json_t *secrets, json_t *warnings)
{
    json_auto_t *withheld = json_array();
    if (imported->type)
        import_make_model(imported, withheld);
    else
        import_make_spec(imported, withheld);
    import_withhold(imported, secrets, withheld);
    warn_of_owners(imported, warnings);
    for (size_t i = 0; i < json_array_size(withheld); i++)
        warn(imported, warnings, "%s may hold a secret, so it is left out and stays as it is",
             json_string_value(json_array_get(withheld, i)));
    warn_of_gaps(imported, warnings);
}

/* NULL if its natural key leads to it. */
static json_t *adoption_fields_of(const struct imported *imported)
{
    if (imported->type)
        return json_share(imported->object->identity);
    return imported->description->table->locate
               ? NULL
               : aws_identity_members(imported->description, imported->object->identity);
}

/* `adopt` rather than `adopt-or-create`: in the wrong account, the file must not make copies. */
static json_t *make_annotations(const struct imported *imported)
{
    json_t *annotations = json_pack("{ss}", ANNOTATION_PREFIX "adoption-policy", "adopt");
    json_auto_t *fields = adoption_fields_of(imported);
    if (fields) {
        AUTO_FREE char *text = json_dumps(fields, 0);
        json_object_set_new(annotations, ANNOTATION_PREFIX "adoption-fields", import_literal(text));
    }
    if (imported->region)
        json_object_set_new(annotations, ANNOTATION_REGION, json_string(imported->region));
    if (imported->kind->traits & KIND_HOLDS_DATA)
        json_object_set_new(annotations, ANNOTATION_PREFIX "deletion-policy",
                            json_string("retain"));
    if (aws_is_stopped(json_at(imported->object->fields, "spec")))
        json_object_set_new(annotations, ANNOTATION_PREFIX "power-state", json_string("stopped"));
    return annotations;
}

static json_t *make_node(const struct imported *imported)
{
    return json_pack("{ss, s{ss, ss, s{ss, so}, sO}}", "id", imported->node_id, "template",
                     "apiVersion", imported->kind->api_version, "kind", imported->kind->name,
                     "metadata", "name", imported->name, "annotations", make_annotations(imported),
                     "spec", imported->spec);
}

json_t *import_write_nodes(struct imported_list *list, const json_t *secrets, json_t *warnings)
{
    import_name(list);
    for (size_t i = 0; i < list->count; i++)
        describe(&list->items[i], secrets, warnings);

    json_auto_t *strays = json_object();
    AUTO_FREE size_t *order = import_link(list, strays);
    const char *id;
    json_t *node;
    json_object_foreach (strays, id, node)
        json_array_append_new(warnings,
                              json_sprintf("%s: %s is not in the file, so its id stays as text",
                                           json_string_value(node), id));
    json_t *nodes = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(nodes, make_node(&list->items[order[i]]));
    return nodes;
}
