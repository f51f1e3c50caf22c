/* Finds the object that KIND/ID means. Each way of reading the ID becomes adoption fields. */
#include "aws/import/parts.h"

#include <strings.h>

/* What follows "WORD/" at the start of the text, in any case; or NULL. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return text && strncasecmp(text, word, length) == 0 && text[length] == '/' ? text + length + 1
                                                                               : NULL;
}

static bool split_subject(const char *subject, const struct aws_table **table, const char **id,
                          struct error *err)
{
    AUTO_FREE char *kind = text_copy_part(subject, strcspn(subject, "/"));
    struct suggestion suggestion = {.word = kind};
    for (size_t i = 0; (*table = aws_table_at(i)); i++) {
        *id = after_word(after_word(subject, (*table)->service), (*table)->kind);
        if (!*id)
            *id = after_word(subject, (*table)->kind);
        if (*id && **id)
            return true;
        suggestion_offer(&suggestion, (*table)->kind);
    }
    if (!strchr(subject, '/') || text_ends_with(subject, "/")) {
        error_format(err, ERROR_INVALID, "\"%s\" is not of the form KIND/ID", subject);
        return error_hint(err, "for example: VPC/vpc-0a1b2c3d or Bucket/my-assets");
    }
    error_format(err, ERROR_INVALID, "unknown kind \"%s\"", kind);
    return suggestion.best ? error_hint(err, "did you mean %s?", suggestion.best)
                           : error_hint(err, "stackctl kinds lists them");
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

enum arn_part { ARN_REGION = 3, ARN_RESOURCE = 5 };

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
    return error_wrap(err, "%s \"%s\"", call->kind->name, id);
}

static bool find_one(const struct call *call, const json_t *guesses, const char *id,
                     struct object **ret, struct error *err)
{
    for (size_t i = 0; !*ret && i < json_array_size(guesses); i++) {
        AUTO_OBJECTS found = {0};
        const struct query query = {.adoption_fields = json_array_get(guesses, i)};
        /* A wrong guess may be refused as malformed. */
        if (!aws_find(call, &query, &found, err) &&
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

/* The region that an ARN names, unless it is the default one. The caller frees it. */
static bool region_of(struct driver *driver, const char *id, char **ret, struct error *err)
{
    const char *usual = NULL;
    if (!aws_driver_region((struct aws_driver *)driver, &usual, err))
        return false;
    const char *region = arn_from(id, ARN_REGION);
    AUTO_FREE char *named = region ? text_copy_part(region, strcspn(region, ":")) : NULL;
    if (named && *named && !text_equal(named, usual))
        *ret = TAKE(named);
    return true;
}

bool import_read(struct driver *driver, const char *subject, struct imported *ret,
                 struct error *err)
{
    const struct aws_table *table = NULL;
    const char *id = NULL;
    if (!split_subject(subject, &table, &id, err))
        return false;
    json_auto_t *guesses = guess_fields(table, id);
    if (json_is_blank(guesses))
        return explain_id(table, id, err);

    const struct aws_description *description = aws_describe(table);
    json_auto_t *place = NULL;
    AUTO_FREE char *region = NULL;
    if (!region_of(driver, id, &region, err) ||
        !driver->ops->locate(driver, &description->kind, NULL,
                             &(struct lifecycle){.region = region}, NULL, &place, err))
        return false;
    const struct call call = {.driver = driver, .kind = &description->kind, .place = place};
    struct object *object = NULL;
    if (!find_one(&call, guesses, id, &object, err))
        return false;
    if (!object) {
        const char *searched = json_text_at(place, "at.region");
        return error_set(err, ERROR_ABSENT, "there is no %s \"%s\" in account %s%s%s", table->kind,
                         id, json_text_at(place, "at.account"), searched ? ", " : "",
                         searched ? searched : "");
    }
    *ret = (struct imported){.description = description, .object = object, .region = TAKE(region)};
    return true;
}
