#include "aws/driver/description.h"

#include "aws/driver/openapi.h"
#include "base/lock.h"

/* A description while it is being made. */
struct draft {
    struct aws_description *description;
    struct field *fields;
    size_t field_count;
};

const struct aws_table *aws_table_for(const char *api_version, const char *kind)
{
    static const char SUFFIX[] = ACK_GROUP_SUFFIX "/" AWS_VERSION;
    if (!kind || !text_ends_with(api_version, SUFFIX))
        return NULL;
    AUTO_FREE char *name =
        text_format("%.*s/%s", (int)(strlen(api_version) - strlen(SUFFIX)), api_version, kind);
    return aws_table_named(name);
}

const struct aws_table *aws_table_of_manifest(const json_t *manifest)
{
    return aws_table_for(json_text_at(manifest, "apiVersion"), json_text_at(manifest, "kind"));
}

json_t *aws_identity_members(const struct aws_description *description, const json_t *object)
{
    AUTO_FREE char *bindings = json_strings_join(description->identity_names, " ");
    json_t *members = json_object();
    bindings_apply(bindings, object, NULL, members);
    return members;
}

const struct aws_field *aws_field_row(const struct aws_table *table, const char *path)
{
    FOR_ROWS (row, table->fields, path)
        if (text_equal(row->path, path))
            return row;
    return NULL;
}

char *aws_reference_target(const struct aws_reference *reference)
{
    const char *dot = reference->path ? strrchr(reference->path, '.') : NULL;
    return text_format("%.*s%s", dot ? (int)(dot + 1 - reference->path) : 0,
                       dot ? reference->path : "", reference->fills);
}

const json_t *aws_setting_fields(const struct aws_description *description,
                                 const struct aws_setting *setting)
{
    return json_array_get(description->setting_fields,
                          (size_t)(setting - description->table->settings));
}

static void add_words(json_t *set, const char *words)
{
    for (struct words each = {.rest = words}; words_next(&each);)
        json_strings_add(set, each.word);
}

static void add_targets(json_t *set, const char *bindings)
{
    for (struct bindings each = {.words.rest = bindings}; bindings_next(&each);) {
        AUTO_FREE char *field = source_field(each.target);
        json_strings_add(set, field);
    }
}

static json_t *fields_written_by(const struct aws_setting *setting)
{
    json_t *fields = json_array();
    add_words(fields, setting->fields);
    add_words(fields, setting->each);
    if (setting->each)
        return fields;
    for (struct bindings each = {.words.rest = setting->put.sends}; bindings_next(&each);) {
        AUTO_FREE char *field = source_is_path(each.source) ? source_field(each.source) : NULL;
        if (field)
            json_strings_add(fields, field);
    }
    return fields;
}

static bool is_source_of(const char *bindings, const char *name)
{
    for (struct bindings each = {.words.rest = bindings}; bindings_next(&each);)
        if (text_equal(each.source, name))
            return true;
    return false;
}

/* The spec fields that something other than a member of the same name fills. */
static json_t *fields_given(const struct aws_description *description)
{
    const struct aws_table *table = description->table;
    json_t *given = json_array();
    add_targets(given, table->read.gives);
    add_words(given, table->observes);
    add_words(given, table->states.stopped ? "powerState" : NULL);
    add_words(given, description->tags_path);
    FOR_SETTINGS (setting, table)
        add_targets(given, setting->get.gives);
    return given;
}

static void divide_read_members(struct aws_description *description, const json_t *given)
{
    const struct aws_table *table = description->table;
    json_auto_t *raw = aws_raw_schema(description);
    description->plain_fields = json_array();
    description->plain_status = json_array();

    const char *name;
    json_t *member;
    json_object_foreach (openapi_members(raw), name, member) {
        const struct aws_field *row = aws_field_row(table, name);
        bool is_unread = row && (row->is_selector || (row->traits & FIELD_WRITE_ONLY));
        if (json_object_get(openapi_members(description->fields_schema), name)) {
            if (!is_unread && !json_strings_have(given, name))
                json_strings_add(description->plain_fields, name);
        } else if (!is_source_of(table->read.gives, name) && !text_equal(table->arn, name) &&
                   !(table->tagging && text_equal(table->tagging->read, name))) {
            json_strings_add(description->plain_status, name);
        }
    }
}

static struct field *draft_field(struct draft *draft, const char *path)
{
    AUTO_FREE char *full_path = text_format("spec.%s", path);
    for (size_t i = 0; i < draft->field_count; i++)
        if (text_equal(draft->fields[i].path, full_path))
            return &draft->fields[i];
    struct field *field = APPEND(draft->fields, draft->field_count);
    field->path = TAKE(full_path);
    return field;
}

/* Gives the trait to the outermost fields that have no part in any of the `covered` paths. */
static void mark_uncovered(struct draft *draft, const json_t *schema, const char *path,
                           const json_t *covered, unsigned trait)
{
    bool is_partly_covered = !*path;
    for (size_t i = 0; i < json_array_size(covered); i++) {
        const char *other = json_string_value(json_array_get(covered, i));
        if (path_is_within(path, other))
            return;
        is_partly_covered |= path_is_within(other, path);
    }
    if (!is_partly_covered) {
        draft_field(draft, path)->traits |= trait;
        return;
    }
    const char *name;
    json_t *member;
    json_object_foreach (openapi_members(schema), name, member) {
        AUTO_FREE char *inner = text_format("%s%s%s", path, *path ? "." : "", name);
        mark_uncovered(draft, member, inner, covered, trait);
    }
}

static bool is_sent_by_create(const struct aws_table *table, const char *path)
{
    for (struct bindings each = {.words.rest = table->create.sends}; bindings_next(&each);) {
        AUTO_FREE char *field = source_field(each.source);
        if (path_is_within(path, field) || path_is_within(field, path))
            return true;
    }
    return false;
}

static void derive_setting_traits(struct draft *draft, const struct aws_setting *setting)
{
    const json_t *paths = aws_setting_fields(draft->description, setting);
    for (size_t i = 0; i < json_array_size(paths); i++) {
        struct field *field = draft_field(draft, json_string_value(json_array_get(paths, i)));
        if (aws_setting_is_map(setting))
            field->traits |= FIELD_MAP;
        else if ((setting->each || aws_step_exists(&setting->remove)) && !field->default_json)
            field->traits |= FIELD_REMOVABLE;
    }
}

static void derive_traits(struct draft *draft, const json_t *readable)
{
    const struct aws_description *description = draft->description;
    const struct aws_table *table = description->table;
    json_auto_t *changeable = json_array();
    FOR_ROWS (row, table->fields, path) {
        struct field *field = draft_field(draft, row->path);
        field->traits = row->traits | (row->is_selector ? FIELD_SECRET : 0);
        field->default_json = row->default_json;
        field->is_met = row->is_met;
        field->rewriting = row->rewriting;
        if (row->traits & FIELD_CREATE_ONLY)
            json_strings_add(changeable, row->path);
    }
    if (description->tags_path) {
        draft_field(draft, description->tags_path)->traits |= FIELD_MAP;
        json_strings_add(changeable, description->tags_path);
    }
    FOR_SETTINGS (setting, table) {
        json_array_extend(changeable, (json_t *)aws_setting_fields(description, setting));
        derive_setting_traits(draft, setting);
    }
    mark_uncovered(draft, description->fields_schema, "", changeable, FIELD_FIXED);
    mark_uncovered(draft, description->fields_schema, "", readable, FIELD_WRITE_ONLY);

    for (size_t i = 0; i < draft->field_count; i++) {
        struct field *field = &draft->fields[i];
        if ((field->traits & FIELD_WRITE_ONLY) &&
            !(field->traits & (FIELD_FIXED | FIELD_CREATE_ONLY)) &&
            !is_sent_by_create(table, field->path + strlen("spec.")))
            field->traits |= FIELD_SET_LATER;
    }
}

static json_t *required_fields(const struct aws_description *description)
{
    const struct aws_table *table = description->table;
    const struct aws_service *service = description->spelling.service;
    const struct aws_operation *create =
        table->create.operation ? aws_operation_find(service, table->create.operation) : NULL;
    json_t *required = json_array();
    for (struct bindings each = {.words.rest = table->create.sends};
         create && bindings_next(&each);) {
        const struct aws_member *member =
            aws_member_find(service, aws_shape_of(service, create->input), each.target);
        const struct aws_field *row = aws_field_row(table, each.source);
        if (member && (member->flags & AWS_REQUIRED) && source_is_path(each.source) &&
            !text_equal(each.source, table->name_path) && !(row && row->is_optional))
            json_strings_add(required, each.source);
    }
    FOR_ROWS (row, table->fields, path)
        if (row->is_required)
            json_strings_add(required, row->path);
    return required;
}

static unsigned kind_traits_of(const struct aws_table *table)
{
    return table->traits | (table->tagging ? 0 : KIND_UNMARKABLE) |
           (table->conflicts ? KIND_HAS_UNIQUE_VALUES : 0) |
           (table->tagging && strstr(table->create.sends, "$tags") ? KIND_CREATE_MARKS : 0) |
           (table->tagging && table->locate && !table->incarnation ? KIND_NAME_IS_IDENTITY : 0) |
           (table->contents ? KIND_IS_CONTAINER : 0) |
           (strstr(table->list.sends ?: "", "$filters") ? KIND_FINDS_MARKS_AT_ONCE : 0);
}

static struct aws_description *make_description(const struct aws_table *table)
{
    struct aws_description *description = NEW(struct aws_description);
    description->table = table;
    description->spelling = (struct spelling){
        .service = aws_service_find(table->api ? table->api : table->service),
        .underscored = table->underscored,
    };
    if (table->tagging)
        description->tags_path = table->tagging->path ? table->tagging->path : "tags";
    description->fields_schema = aws_fields_schema(description);
    description->required = required_fields(description);
    description->identity_names = json_array();
    add_targets(description->identity_names, table->identity);
    description->setting_fields = json_array();
    FOR_SETTINGS (setting, table)
        json_array_append_new(description->setting_fields, fields_written_by(setting));

    json_auto_t *readable = fields_given(description);
    divide_read_members(description, readable);
    json_array_extend(readable, description->plain_fields);
    description->schema = aws_manifest_schema(description);

    struct draft draft = {.description = description};
    derive_traits(&draft, readable);
    description->kind = (struct kind){
        .api_version = text_format("%s" ACK_GROUP_SUFFIX "/" AWS_VERSION, table->service),
        .name = table->kind,
        .traits = kind_traits_of(table),
        .fields = draft.fields,
        .field_count = draft.field_count,
        .name_path = table->name_path ? text_format("spec.%s", table->name_path) : NULL,
        .name_limit = table->name_limit,
        .tags_path = description->tags_path ? text_format("spec.%s", description->tags_path) : NULL,
        .update_lag_windows = table->update_lag_windows,
    };
    return description;
}

const struct aws_description *aws_describe(const struct aws_table *table)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct aws_description **made;
    static size_t count;

    WITH_LOCK(&mutex);
    for (size_t i = 0; i < count; i++)
        if (made[i]->table == table)
            return made[i];
    struct aws_description *description = make_description(table);
    *APPEND(made, count) = description;
    return description;
}
