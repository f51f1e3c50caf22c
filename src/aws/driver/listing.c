/* The tables, as reference material for people. */
#include "aws/driver/openapi.h"
#include "aws/driver/operations.h"

static json_t *list_kind(const struct aws_table *table)
{
    json_t *key = json_array();
    for (struct words each = {.rest = table->key}; words_next(&each);)
        json_array_append_new(key, json_sprintf("spec.%s", each.word));
    json_t *adoption_fields = json_array();
    for (struct bindings each = {.words.rest = table->identity}; bindings_next(&each);)
        json_strings_add(adoption_fields, each.target);
    return json_pack("{ss+, ss, ss, sb, sb, so, so}", "apiVersion", table->service,
                     ACK_GROUP_SUFFIX "/" AWS_VERSION, "kind", table->kind, "service",
                     table->service, "holdsData", (table->traits & KIND_HOLDS_DATA) != 0,
                     "markable", table->tagging != NULL, "key", key, "adoptionFields",
                     adoption_fields);
}

json_t *aws_list_kinds(void)
{
    json_t *kinds = json_array();
    for (size_t i = 0; aws_table_at(i); i++)
        json_array_append_new(kinds, list_kind(aws_table_at(i)));
    return kinds;
}

/* Those of the field and of all that it is in. */
static unsigned traits_at(const struct kind *kind, const char *path)
{
    unsigned traits = 0;
    for (size_t i = 0; i < kind->field_count; i++)
        if (path_is_within(path, kind->fields[i].path))
            traits |= kind->fields[i].traits;
    return traits;
}

static void describe_spec_field(const struct aws_description *description, const char *path,
                                json_t *entry)
{
    static const struct {
        const char *name;
        unsigned trait;
    } FLAGS[] = {
        {"replaces", FIELD_FIXED},         {"disruptive", FIELD_DISRUPTIVE},
        {"writeOnly", FIELD_WRITE_ONLY},   {"secret", FIELD_SECRET},
        {"createOnly", FIELD_CREATE_ONLY},
    };
    const char *below_spec = path + strlen("spec.");
    unsigned traits = traits_at(&description->kind, path);
    FOR_ROWS (row, description->table->references, fills) {
        AUTO_FREE char *target = aws_reference_target(row);
        AUTO_FREE char *full_target = text_format("spec.%s", target);
        if (text_equal(row->path, below_spec) || text_equal(target, below_spec)) {
            json_put(entry, "refersTo", json_string(strchr(row->kind, '/') + 1));
            traits = traits_at(&description->kind, full_target);
        }
    }
    FOR_ROWS (row, description->table->fields, path) {
        if (row->refusal && path_is_within(below_spec, row->path)) {
            json_put(entry, "unsupported", json_string(row->refusal));
            return;
        }
        if (row->default_json && text_equal(row->path, below_spec))
            json_put(entry, "default", json_loads(row->default_json, JSON_DECODE_ANY, NULL));
    }
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
        if (traits & FLAGS[i].trait)
            json_put(entry, FLAGS[i].name, json_true());
    if (json_strings_have(description->required, below_spec))
        json_put(entry, "required", json_true());
}

static void list_field(const struct aws_description *description, const json_t *schema,
                       const char *path, json_t *fields)
{
    AUTO_FREE char *type = openapi_type_name(schema);
    json_t *entry = json_pack("{ss, ss, sO*}", "path", path, "type", type, "values",
                              json_object_get(schema, "enum"));
    if (text_starts_with(path, "spec."))
        describe_spec_field(description, path, entry);
    json_array_append_new(fields, entry);

    const char *name;
    json_t *member;
    json_object_foreach (openapi_members(schema), name, member) {
        AUTO_FREE char *inner = text_format("%s.%s", path, name);
        list_field(description, member, inner, fields);
    }
}

json_t *aws_list_fields(const char *api_version, const char *kind)
{
    const struct aws_table *table = aws_table_for(api_version, kind);
    if (!table)
        return NULL;
    const struct aws_description *description = aws_describe(table);
    json_t *fields = json_array();
    list_field(description, openapi_at(description->schema, "spec"), "spec", fields);
    list_field(description, openapi_at(description->schema, "status"), "status", fields);
    return fields;
}
