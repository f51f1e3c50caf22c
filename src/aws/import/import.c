#include "aws/import/import.h"

#include "aws/import/parts.h"

static void imported_release(struct imported *imported)
{
    object_free(imported->object);
    free(imported->region);
    free(imported->node_id);
    free(imported->name);
    json_decref(imported->spec);
}

static void imported_list_release(struct imported_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        imported_release(&list->items[i]);
    free(list->items);
}

static bool is_listed(const struct imported_list *list, const struct imported *imported)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].description == imported->description &&
            text_equal(list->items[i].region, imported->region) &&
            json_same(list->items[i].object->identity, imported->object->identity))
            return true;
    return false;
}

/* Reports every subject that is wrong, but a failure that is not the subject's only once. */
static bool read_subjects(struct driver *driver, const json_t *subjects, struct imported_list *list,
                          json_t *errors)
{
    bool ok = true;
    for (size_t i = 0; i < json_array_size(subjects); i++) {
        struct imported imported = {0};
        struct error err;
        if (!import_read(driver, json_string_value(json_array_get(subjects, i)), &imported, &err)) {
            json_array_append_new(errors, error_to_json(&err));
            ok = false;
            if (err.kind != ERROR_INVALID && err.kind != ERROR_ABSENT && err.kind != ERROR_DENIED)
                break;
        } else if (is_listed(list, &imported)) {
            imported_release(&imported);
        } else {
            *APPEND(list->items, list->count) = imported;
        }
    }
    return ok;
}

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
    const char *template = json_string_value(
        json_object_get(json_at(object->memo, "tags"), "aws:cloudformation:stack-name"));
    if (template)
        warn(imported, warnings,
             "CloudFormation stack %s made it; retain it there before you remove it from there",
             template);
}

/* An adopted object needs no more, but its replacement would. */
static void warn_of_gaps(const struct imported *imported, json_t *warnings)
{
    json_auto_t *manifest = json_pack("{sO}", "spec", imported->spec);
    json_auto_t *problems = json_array();
    aws_check(imported->description, manifest, problems);
    size_t index;
    json_t *problem;
    json_array_foreach (problems, index, problem)
        warn(imported, warnings, "the file is not enough to create it anew: %s: %s",
             json_text_at(problem, "path"), json_text_at(problem, "message"));
}

static void describe(struct imported *imported, json_t *warnings)
{
    json_auto_t *withheld = json_array();
    import_make_spec(imported, withheld);
    warn_of_owners(imported, warnings);
    for (size_t i = 0; i < json_array_size(withheld); i++)
        warn(imported, warnings, "%s may hold a secret, so it is left out and stays as it is",
             json_string_value(json_array_get(withheld, i)));
    warn_of_gaps(imported, warnings);
}

/* `adopt` rather than `adopt-or-create`: in the wrong account, the file must not make copies. */
static json_t *make_annotations(const struct imported *imported)
{
    const struct aws_table *table = imported->description->table;
    json_t *annotations = json_pack("{ss}", ANNOTATION_PREFIX "adoption-policy", "adopt");
    if (!table->locate) {
        json_auto_t *fields =
            aws_identity_members(imported->description, imported->object->identity);
        AUTO_FREE char *text = json_dumps(fields, 0);
        json_object_set_new(annotations, ANNOTATION_PREFIX "adoption-fields", import_literal(text));
    }
    if (imported->region)
        json_object_set_new(annotations, ANNOTATION_REGION, json_string(imported->region));
    if (table->traits & KIND_HOLDS_DATA)
        json_object_set_new(annotations, ANNOTATION_PREFIX "deletion-policy",
                            json_string("retain"));
    if (aws_is_stopped(json_at(imported->object->fields, "spec")))
        json_object_set_new(annotations, ANNOTATION_PREFIX "power-state", json_string("stopped"));
    return annotations;
}

static json_t *make_node(const struct imported *imported)
{
    const struct kind *kind = &imported->description->kind;
    return json_pack("{ss, s{ss, ss, s{ss, so}, sO}}", "id", imported->node_id, "template",
                     "apiVersion", kind->api_version, "kind", kind->name, "metadata", "name",
                     imported->name, "annotations", make_annotations(imported), "spec",
                     imported->spec);
}

json_t *aws_import(struct driver *driver, const json_t *subjects, json_t *errors, json_t *warnings)
{
    CLEANUP(imported_list_release) struct imported_list list = {0};
    if (!read_subjects(driver, subjects, &list, errors))
        return NULL;
    import_name(&list);
    for (size_t i = 0; i < list.count; i++)
        describe(&list.items[i], warnings);

    AUTO_FREE size_t *order = import_link(&list);
    json_t *nodes = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(nodes, make_node(&list.items[order[i]]));
    return nodes;
}
