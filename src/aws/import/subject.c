/* Finds the object that a subject means. Each way of reading the ID becomes adoption fields. */
#include "aws/cloudcontrol/operations.h"
#include "aws/import/parts.h"

/* SERVICE/KIND/ID is taken too. */
static bool split_subject(const char *subject, const struct kind **kind, const char **id,
                          struct error *err)
{
    const char *slash = strchr(subject, '/');
    if (!slash || !slash[1]) {
        error_format(err, ERROR_INVALID, "\"%s\" is not of the form KIND/ID", subject);
        return error_hint(err, "for example: VPC/vpc-0a1b2c3d or Bucket/my-assets");
    }
    const char *second = strchr(slash + 1, '/');
    AUTO_FREE char *longer = second ? text_copy_part(subject, (size_t)(second - subject)) : NULL;
    AUTO_FREE char *shorter = text_copy_part(subject, (size_t)(slash - subject));
    bool has_service = longer && second[1] && aws_kind_named(longer, kind, err);
    *id = (has_service ? second : slash) + 1;
    return has_service || aws_kind_named(shorter, kind, err);
}

/* The members in one form of a table's `id`, in the order in which plans show them. */
static json_t *parts_of(const char *form)
{
    json_t *parts = json_array();
    for (const char *at = form; (at = strstr(at, "{$"));) {
        at += strlen("{$");
        json_array_append_new(parts, json_stringn(at, strcspn(at, "}")));
    }
    return parts;
}

/* The last part takes the rest, as an ARN has slashes of its own. NULL if there are too few. */
static json_t *read_parts(const json_t *parts, const char *id)
{
    json_auto_t *fields = json_object();
    size_t count = json_array_size(parts);
    for (size_t i = 0; i < count; i++) {
        size_t length = i + 1 < count ? strcspn(id, "/") : strlen(id);
        if (!length)
            return NULL;
        json_put(fields, json_string_value(json_array_get(parts, i)), json_stringn(id, length));
        id += length + (id[length] != '\0');
    }
    return TAKE(fields);
}

static json_t *read_any_form(const struct aws_table *table, const char *id)
{
    json_t *fields = NULL;
    for (struct words form = {.rest = table->id}; !fields && words_next(&form);) {
        json_auto_t *parts = parts_of(form.word);
        fields = read_parts(parts, id);
    }
    return fields;
}

/* NAME=VALUE,NAME=VALUE; NULL unless each name is one by which the kind is found. */
static json_t *read_pairs(const struct aws_table *table, const json_t *members, const char *id)
{
    json_auto_t *fields = json_object();
    while (*id) {
        size_t length = strcspn(id, ",");
        AUTO_FREE char *name = text_copy_part(id, length);
        char *equals = strchr(name, '=');
        if (!equals)
            return NULL;
        *equals = '\0';
        if (!json_strings_have(members, name) && !text_is_one_of(name, table->key))
            return NULL;
        json_put(fields, name, json_string(equals + 1));
        id += length + (id[length] != '\0');
    }
    return TAKE(fields);
}

static json_t *one_field(const char *path, const char *value)
{
    json_t *fields = json_object();
    json_put(fields, path, json_string(value));
    return fields;
}

enum arn_part { ARN_REGION = 3, ARN_ACCOUNT, ARN_RESOURCE };

/* The text from that part on; NULL unless it is an ARN. */
static const char *arn_from(const char *text, enum arn_part part)
{
    const char *at = text_starts_with(text, "arn:") ? text : NULL;
    for (unsigned colons = 0; at && colons < part; colons++)
        at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL;
    return at;
}

/* The name in an ARN follows one of its separators, and which one depends on the service.
 * Where a service adds a suffix of its own, it takes the whole ARN for a name. */
static void guess_names_in_arn(const struct aws_table *table, const char *arn, json_t *guesses)
{
    if (!table->name_path)
        return;
    json_array_append_new(guesses, one_field(table->name_path, arn));
    for (const char *at = arn_from(arn, ARN_RESOURCE); at && *at; at++)
        if (strchr(":/", at[-1]))
            json_array_insert_new(guesses, 0, one_field(table->name_path, at));
}

/* The adoption fields that the id may stand for, likeliest first. */
static json_t *guess_fields(const struct aws_table *table, const char *id)
{
    const json_t *members = aws_describe(table)->identity_names;
    json_t *pairs = read_pairs(table, members, id);
    if (pairs)
        return json_pack("[o]", pairs);
    if (json_array_size(members) > 1)
        return json_pack("[o*]", read_any_form(table, id));

    json_t *guesses = json_array();
    const char *member = json_string_value(json_array_get(members, 0));
    bool is_arn = text_starts_with(id, "arn:");
    bool is_id =
        is_arn ? text_equal(member, "arn")
               : table->id_prefix && (!table->name_path || text_starts_with(id, table->id_prefix));
    if (is_id)
        json_array_append_new(guesses, one_field(member, id));
    if (is_arn && !is_id && table->id_prefix && strrchr(id, '/'))
        json_array_append_new(guesses, one_field(member, strrchr(id, '/') + 1));
    else if (is_arn && !is_id)
        guess_names_in_arn(table, id, guesses);
    if (!is_arn && table->name_path) {
        json_auto_t *named = one_field(table->name_path, id);
        json_auto_t *key = aws_key_of(table, named);
        if (key)
            json_array_append(guesses, named);
    }
    return guesses;
}

static bool explain_id(const struct aws_table *table, const char *id, struct error *err)
{
    const json_t *members = aws_describe(table)->identity_names;
    const char *last_form = table->id ? strrchr(table->id, ' ') ?: table->id : "";
    json_auto_t *parts = parts_of(last_form);
    bool has_parts = !json_is_blank(parts);
    AUTO_FREE char *form =
        has_parts ? json_strings_join(parts, "/") : json_strings_join(members, "=...,");
    error_format(err, ERROR_INVALID, "\"%s\" is not an id of kind %s", id, table->kind);
    if (json_array_size(members) == 1)
        return error_hint(err, "give its %s", form);
    return error_hint(err, "write %s/%s%s", table->kind, form, has_parts ? "" : "=...");
}

/* An ARN also names an account and a region, so a namesake here is not the object. */
static bool is_meant(const struct object *object, const char *id)
{
    const char *arn = json_text_at(object->view, "status.ackResourceMetadata.arn");
    return object->state != OBJECT_DELETING &&
           (!text_starts_with(id, "arn:") || text_equal(arn, id) || text_equal(object->id, id));
}

/* The driver's hints for bad input speak of a manifest, and there is none yet. */
static bool explain_failure(const struct call *call, const char *id, struct error *err)
{
    if (err->kind == ERROR_INVALID || err->kind == ERROR_REFUSED)
        error_format_hint(err, "check the id, and --region");
    /* Adoption fields come from a listing, whose caller names the object better. */
    return *id != '{' && error_wrap(err, "%s \"%s\"", call->kind->name, id);
}

static bool find_one(const struct call *call, const json_t *guesses, const char *id,
                     struct object **ret, struct error *err)
{
    for (size_t i = 0; !*ret && i < json_array_size(guesses); i++) {
        AUTO_OBJECTS found = {0};
        const struct query query = {.adoption_fields = json_array_get(guesses, i)};
        /* A wrong guess may be refused as malformed. */
        if (!call->driver->ops->find(call, &query, &found, err) &&
            (err->kind != ERROR_INVALID || json_array_size(guesses) == 1))
            return explain_failure(call, id, err);
        if (found.count > 1) {
            error_format(err, ERROR_INVALID, "\"%s\" names %zu objects of kind %s", id, found.count,
                         call->kind->name);
            return error_hint(err, "give an id, such as %s", found.items[0]->id);
        }
        if (found.count && is_meant(found.items[0], id))
            *ret = TAKE(found.items[0]);
    }
    return true;
}

static char *part_of_arn(const char *arn, enum arn_part part)
{
    const char *at = arn_from(arn, part);
    return at && *at != ':' ? text_copy_part(at, strcspn(at, ":")) : NULL;
}

static bool locate(const struct import_options *options, const char *id, struct imported *imported,
                   struct error *err)
{
    const char *arn = json_text_at(imported->subject, "arn") ?: id;
    const char *given = json_text_at(imported->subject, "region");
    AUTO_FREE char *named = part_of_arn(arn, ARN_REGION) ?: given ? text_copy(given) : NULL;
    struct driver *driver = aws_driver_for(&options->drivers, imported->kind);
    const char *usual = NULL;
    if (!aws_driver_region((struct aws_driver *)options->drivers.direct, &usual, err) ||
        !driver->ops->locate(driver, imported->kind, NULL, &(struct lifecycle){.region = named},
                             NULL, &imported->place, err))
        return false;
    const char *region = json_text_at(imported->place, "at.region");
    if (region && (options->pins_regions || !text_equal(region, usual)))
        imported->region = text_copy(region);

    const char *account = json_text_at(imported->place, "at.account");
    AUTO_FREE char *owner = part_of_arn(json_text_at(imported->subject, "arn"), ARN_ACCOUNT);
    if (owner && !text_equal(owner, account))
        return error_set(err, ERROR_ABSENT, "it is in account %s, and the credentials are for %s",
                         owner, account);
    return true;
}

static bool find_by_id(const struct call *call, const char *id, struct imported *imported,
                       struct error *err)
{
    if (imported->type)
        return cc_read_identified(call, id, &imported->object, err);
    json_auto_t *guesses = guess_fields(imported->description->table, id);
    return json_is_blank(guesses) ? explain_id(imported->description->table, id, err)
                                  : find_one(call, guesses, id, &imported->object, err);
}

bool import_find(const struct import_options *options, struct imported *imported, struct error *err)
{
    const char *text = json_text_at(imported->subject, "text");
    const char *id = NULL;
    if (text ? !split_subject(text, &imported->kind, &id, err)
             : !aws_kind_named(json_text_at(imported->subject, "type"), &imported->kind, err))
        return false;
    if (api_is_cloud_control(imported->kind->api_version))
        imported->type = (const struct cc_type *)imported->kind;
    else
        imported->description = (const struct aws_description *)imported->kind;
    if (!locate(options, id, imported, err))
        return false;

    const struct call call = {aws_driver_for(&options->drivers, imported->kind), imported->kind,
                              .place = imported->place};
    json_auto_t *guesses = json_pack("[O*]", json_at(imported->subject, "fields"));
    AUTO_FREE char *fields = id ? NULL : json_canonical(json_array_get(guesses, 0));
    if (id ? !find_by_id(&call, id, imported, err)
           : !find_one(&call, guesses, fields, &imported->object, err))
        return false;
    if (!imported->object) {
        const char *searched = json_text_at(imported->place, "at.region");
        return error_set(err, ERROR_ABSENT, "there is no %s \"%s\" in account %s%s%s",
                         aws_name_of_kind(imported->kind), id ?: fields,
                         json_text_at(imported->place, "at.account"), searched ? ", " : "",
                         searched ?: "");
    }
    import_drop_defaults(options->drivers.direct, imported);
    return true;
}
