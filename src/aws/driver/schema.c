/* Derives a kind's OpenAPI schemas from its bindings and the API's shapes. */
#include "aws/driver/description.h"
#include "aws/driver/openapi.h"

static const char REFERENCE_TYPE[] = "from.name=string from.namespace=string";
static const char SELECTOR_TYPE[] = "key=string name=string namespace=string";
static const char COMMON_STATUS[] =
    "ackResourceMetadata.arn=string ackResourceMetadata.ownerAccountID=string "
    "ackResourceMetadata.partition=string ackResourceMetadata.region=string "
    "conditions[].lastTransitionTime=string conditions[].message=string "
    "conditions[].reason=string conditions[].status=string conditions[].type=string";

static json_t *side_schema(const struct spelling *spelling, const struct aws_step *step,
                           bool is_input)
{
    const struct aws_operation *operation =
        step->operation ? aws_operation_find(spelling->service, step->operation) : NULL;
    if (!operation)
        return NULL;
    uint16_t shape = is_input ? operation->input : operation->output;
    return spelling_schema(spelling, aws_shape_of(spelling->service, shape), "");
}

json_t *aws_request_schema(const struct spelling *spelling, const struct aws_step *step)
{
    return side_schema(spelling, step, true);
}

json_t *aws_reply_schema(const struct spelling *spelling, const struct aws_step *step)
{
    return side_schema(spelling, step, false);
}

json_t *aws_raw_schema(const struct aws_description *description)
{
    const struct aws_step *read = &description->table->read;
    json_auto_t *reply = aws_reply_schema(&description->spelling, read);
    const json_t *found = openapi_at(reply, read->at ? read->at : "");
    const json_t *items = json_object_get(found, "items");
    return json_share(items ? items : found);
}

static json_t *structure_schema(const struct spelling *spelling, const struct aws_shape *shape,
                                const char *name, unsigned depth)
{
    enum { DEEPEST_SEARCH = 8 };
    const struct aws_service *service = spelling->service;
    if (text_equal(aws_text_of(service, shape->name), name))
        return spelling_schema(spelling, shape, "");

    json_t *found = NULL;
    for (size_t i = 0; !found && depth < DEEPEST_SEARCH && i < shape->member_count; i++)
        found = structure_schema(spelling,
                                 aws_shape_of(service, aws_member_at(service, shape, i)->shape),
                                 name, depth + 1);
    return found;
}

static json_t *named_schema(const struct spelling *spelling, const char *name)
{
    const struct aws_service *service = spelling->service;
    json_t *found = NULL;
    for (size_t i = 0; !found && i < service->operation_count; i++) {
        const struct aws_operation *operation = &service->operations[i];
        found = structure_schema(spelling, aws_shape_of(service, operation->input), name, 0);
        if (!found)
            found = structure_schema(spelling, aws_shape_of(service, operation->output), name, 0);
    }
    return found;
}

static json_t *type_schema(const struct spelling *spelling, const char *type)
{
    if (text_is_one_of(type, "string boolean integer number"))
        return json_pack("{ss}", "type", type);
    if (*type != '[' && *type != '{')
        return named_schema(spelling, type);

    AUTO_FREE char *inner = text_copy_part(type + 1, strlen(type) - 2);
    bool is_list = *type == '[';
    return json_pack("{ss, so}", "type", is_list ? "array" : "object",
                     is_list ? "items" : "additionalProperties", type_schema(spelling, inner));
}

/* `types` has words of the form path=TYPE. */
static void add_types(const struct spelling *spelling, json_t *schema, const char *types)
{
    for (struct bindings each = {.words.rest = types}; bindings_next(&each);) {
        json_auto_t *type = type_schema(spelling, each.source);
        openapi_add(schema, each.target, type);
    }
}

/* The spec path that a source stands for, or NULL. The caller frees it. */
static char *spec_path_of(const char *source, const struct aws_setting *setting)
{
    if (source_is_path(source))
        return text_copy(source);
    if (!setting || !setting->each || !path_is_within(source, "$item"))
        return NULL;
    return text_format("%s%s%s", setting->each, aws_setting_is_map(setting) ? "{}" : "[]",
                       source + strlen("$item"));
}

static void add_sent_fields(const struct aws_description *description, json_t *spec,
                            const struct aws_step *step, const struct aws_setting *setting)
{
    json_auto_t *request = aws_request_schema(&description->spelling, step);
    /* What is merged into the root may hold only what no other binding fills. */
    json_auto_t *rest =
        strstr(step->sends ? step->sends : "", ".=") ? json_deep_copy(request) : NULL;
    for (struct bindings each = {.words.rest = step->sends}; rest && bindings_next(&each);)
        if (!text_equal(each.target, "."))
            openapi_remove(rest, each.target);

    for (struct bindings each = {.words.rest = step->sends}; bindings_next(&each);) {
        AUTO_FREE char *path = spec_path_of(each.source, setting);
        if (path)
            openapi_add(spec, path,
                        text_equal(each.target, ".") ? rest : openapi_at(request, each.target));
    }
}

static void add_tags(const struct aws_description *description, json_t *spec)
{
    const struct aws_step *put = &description->table->tagging->put;
    json_auto_t *request = aws_request_schema(&description->spelling, put);
    for (struct bindings each = {.words.rest = put->sends}; bindings_next(&each);)
        if (text_equal(each.source, "$tags"))
            openapi_add(spec, description->tags_path, openapi_at(request, each.target));
}

/* CloudFront's counts are the driver's business. */
static void remove_quantities(json_t *schema)
{
    json_t *members = openapi_members(schema);
    if (json_object_get(members, "items"))
        json_object_del(members, "quantity");
    const char *name;
    json_t *member;
    json_object_foreach (members, name, member)
        remove_quantities(member);
}

json_t *aws_fields_schema(const struct aws_description *description)
{
    const struct aws_table *table = description->table;
    json_t *spec = openapi_object();
    FOR_ROWS (row, table->fields, path) {
        const char *name = row->is_selector ? "string" : row->type;
        json_auto_t *type = name ? type_schema(&description->spelling, name) : NULL;
        openapi_add(spec, row->path, type);
    }
    add_sent_fields(description, spec, &table->create, NULL);
    FOR_SETTINGS (setting, table)
        add_sent_fields(description, spec, &setting->put, setting);
    if (table->tagging)
        add_tags(description, spec);
    remove_quantities(spec);
    return spec;
}

static void apply_row(const struct spelling *spelling, json_t *spec, const struct aws_field *row)
{
    if (row->is_hidden || row->is_selector)
        openapi_remove(spec, row->path);
    if (row->is_selector) {
        json_auto_t *selector = openapi_object();
        add_types(spelling, selector, SELECTOR_TYPE);
        json_object_set_new(selector, "required", json_pack("[ss]", "key", "name"));
        openapi_add(spec, row->path, selector);
    }
    if (row->refusal) {
        json_auto_t *anything = json_pack("{sb}", "x-kubernetes-preserve-unknown-fields", true);
        openapi_add(spec, row->path, anything);
    }
    if (row->values) {
        json_t *values = json_array();
        for (struct words each = {.rest = row->values}; words_next(&each);)
            json_array_append_new(values, json_string(each.word));
        json_object_set_new(openapi_at(spec, row->path), "enum", values);
    }
}

static json_t *spec_schema(const struct aws_description *description)
{
    json_t *spec = json_deep_copy(description->fields_schema);
    json_auto_t *reference = openapi_object();
    add_types(&description->spelling, reference, REFERENCE_TYPE);
    FOR_ROWS (row, description->table->references, fills) {
        if (!row->path)
            continue;
        AUTO_FREE char *path =
            text_format("%s%s", row->path, text_ends_with(row->path, "Refs") ? "[]" : "");
        openapi_add(spec, path, reference);
    }
    FOR_ROWS (row, description->table->fields, path)
        apply_row(&description->spelling, spec, row);
    return spec;
}

static void add_given_status(const struct aws_description *description, json_t *status,
                             const struct aws_step *step, const json_t *raw)
{
    if (!step->status)
        return;
    json_auto_t *reply = aws_reply_schema(&description->spelling, step);
    const json_t *from = raw ? raw : openapi_at(reply, step->at ? step->at : "");
    for (struct bindings each = {.words.rest = step->status}; bindings_next(&each);) {
        json_auto_t *text = json_pack("{ss}", "type", "string");
        const json_t *type = text;
        if (text_starts_with(each.source, "$reply."))
            type = openapi_at(reply, each.source + strlen("$reply."));
        else if (source_is_path(each.source))
            type = openapi_at(from, each.source);
        AUTO_FREE char *path =
            text_format("%s%s", each.target, strstr(each.source, "[]") ? "[]" : "");
        openapi_add(status, path, type);
    }
}

static json_t *status_schema(const struct aws_description *description)
{
    const struct aws_table *table = description->table;
    json_t *status = openapi_object();
    add_types(&description->spelling, status, COMMON_STATUS);
    add_types(&description->spelling, status, table->status_types);

    json_auto_t *raw = aws_raw_schema(description);
    add_given_status(description, status, &table->read, raw);
    FOR_SETTINGS (setting, table)
        add_given_status(description, status, &setting->get, NULL);

    size_t index;
    json_t *name;
    json_array_foreach (description->plain_status, index, name)
        openapi_add(status, json_string_value(name), openapi_at(raw, json_string_value(name)));
    return status;
}

json_t *aws_manifest_schema(const struct aws_description *description)
{
    return json_pack("{ss, s{s{ss}, s{ss}, s{ss}, so, so}}", "type", "object", "properties",
                     "apiVersion", "type", "string", "kind", "type", "string", "metadata", "type",
                     "object", "spec", spec_schema(description), "status",
                     status_schema(description));
}
