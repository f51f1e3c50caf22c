#include "aws/cloudformation/dynamic_references.h"
#include "aws/cloudformation/kinds.h"
#include "aws/cloudformation/template_driver.h"
#include "base/placeholder.h"
#include "graph/schema/schema.h"
#include "graph/yaml/yaml.h"

#include <string.h>

struct template_driver {
    struct driver driver;
    struct driver *direct;
};

static const struct template_kind *const KINDS[] = {
    &asset_bucket,   &file_asset,           &asset_repository,
    &image_asset,    &bucket_notifications, &default_group_restriction,
    &custom_resource};

static const struct template_kind *kind_named(const char *api_version, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_equal(KINDS[i]->kind.name, name) &&
            text_equal(KINDS[i]->kind.api_version, api_version))
            return KINDS[i];
    return NULL;
}

static const struct template_kind *kind_of(const struct call *call)
{
    return (const struct template_kind *)call->kind;
}

struct driver *direct_driver_of(const struct call *call)
{
    return ((struct template_driver *)call->driver)->direct;
}

bool template_send(const struct call *call, const char *operation, json_t *input, json_t **ret,
                   struct error *err)
{
    json_auto_t *taken = input;
    AUTO_FREE char *service = text_copy_part(operation, strcspn(operation, ":"));
    const struct aws_request request = {
        .service = service, .operation = strchr(operation, ':') + 1, .input = taken};
    return aws_driver_call(direct_driver_of(call), call, &request, NULL, ret, err);
}

static bool has_kind(struct driver *driver, const char *api_version, const char *kind)
{
    return kind_named(api_version, kind);
}

static json_t *schema(struct driver *driver, const char *api_version, const char *kind)
{
    const char *text = kind_named(api_version, kind)->schema;
    json_auto_t *fields = NULL;
    json_auto_t *problems = json_array();
    return yaml_read_value(kind, text, strlen(text), &fields, &(struct error){0})
               ? simple_schema_compile(fields, NULL, NULL, problems)
               : NULL;
}

static json_t *list_permissions(const json_t *template, bool only_reads)
{
    const struct template_kind *kind =
        kind_named(json_text_at(template, "apiVersion"), json_text_at(template, "kind"));
    AUTO_FREE char *actions = text_format("%s %s", kind->reads, only_reads ? "" : kind->writes);
    json_t *own = json_array();
    for (struct words action = {.rest = actions}; words_next(&action);)
        json_strings_add(own, action.word);
    return json_pack("{so}", "own", own);
}

static bool describe(struct driver *driver, const char *api_version, const char *name,
                     const struct kind **ret, struct error *err)
{
    const struct template_kind *kind = kind_named(api_version, name);
    *ret = kind ? &kind->kind : NULL;
    return kind || error_set(err, ERROR_INVALID, "there is no %s in %s", name, api_version);
}

static bool home(struct driver *driver, json_t **ret, struct error *err)
{
    struct driver *direct = ((struct template_driver *)driver)->direct;
    return direct->ops->home(direct, ret, err);
}

static bool locate(struct driver *driver, const struct kind *kind, const json_t *manifest,
                   const struct lifecycle *lifecycle, const json_t *cluster, json_t **ret,
                   struct error *err)
{
    return aws_driver_locate(((struct template_driver *)driver)->direct, kind, false, lifecycle,
                             ret, err);
}

static char *id_of(const json_t *identity)
{
    json_auto_t *parts = json_array();
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)identity, name, value)
        if (!text_equal(name, "StackId"))
            json_array_append(parts, value);
    return json_strings_join(parts, "/");
}

static bool prepare(const struct call *call, const json_t *manifest,
                    const struct lifecycle *lifecycle, struct resolver *resolver,
                    struct desired *ret, struct error *err)
{
    json_auto_t *fields =
        json_pack("{so}", "spec", json_deep_copy(json_at(manifest, "spec")) ?: json_object());
    json_auto_t *key = json_object();
    for (struct words part = {.rest = kind_of(call)->key}; words_next(&part);) {
        json_t *value = json_object_get(json_at(fields, "spec"), part.word);
        if (!json_string_length(value) && !unknown_source(value))
            return error_set(err, ERROR_INVALID, "spec.%s must be text", part.word);
        json_object_set(key, part.word, value);
    }
    /* As in CloudFormation, a handler is given only the references that are no secrets. */
    if (!resolve_dynamic_references(direct_driver_of(call), call, fields, NULL, err))
        return false;
    *ret = (struct desired){.id = unknown_within(key) ? NULL : id_of(key)};
    ret->fields = TAKE(fields);
    ret->key = TAKE(key);
    return true;
}

static struct object *object_at(const json_t *identity)
{
    struct object *object = NEW(struct object);
    *object = (struct object){json_share(identity), id_of(identity), .key = json_share(identity)};
    return object;
}

static bool read_object(const struct call *call, const json_t *identity, struct object **ret,
                        struct error *err)
{
    CLEANUP(object_free_at) struct object *object = object_at(identity);
    if (!kind_of(call)->read(call, object, err))
        return false;
    json_object_update(json_at(object->fields, "spec"), (json_t *)identity);
    object->view = object->view ?: json_share(object->fields);
    *ret = object->fields ? TAKE(object) : NULL;
    return true;
}

static bool find(const struct call *call, const struct query *query, struct object_list *ret,
                 struct error *err)
{
    struct object *object = NULL;
    if (query->key && !read_object(call, query->key, &object, err))
        return false;
    if (object)
        *APPEND(ret->items, ret->count) = object;
    return true;
}

static bool look_up(const struct call *call, const json_t *reference, json_t **ret,
                    struct object_list *named, struct error *err)
{
    return error_set(err, ERROR_INVALID, "a %s cannot be read by an externalRef", call->kind->name);
}

static bool create(const struct call *call, const struct desired *desired, const json_t *marks,
                   struct receipt *receipt, struct error *err)
{
    if (!kind_of(call)->put(call, desired->key, json_at(desired->fields, "spec"), marks, receipt,
                            err))
        return false;
    receipt->object = object_at(desired->key);
    return true;
}

static bool update(const struct call *call, const struct update *update, struct receipt *receipt,
                   struct error *err)
{
    return kind_of(call)->put(call, update->object->identity, json_at(update->fields, "spec"),
                              update->marks, receipt, err);
}

static bool mark(const struct call *call, const struct object *object, const json_t *marks,
                 struct receipt *receipt, struct error *err)
{
    return kind_of(call)->put(call, object->identity, NULL, marks, receipt, err);
}

static bool destroy(const struct call *call, const struct object *object,
                    const struct deletion *deletion, struct receipt *receipt, struct error *err)
{
    return kind_of(call)->remove
               ? kind_of(call)->remove(call, object->identity, receipt, err)
               : error_set(err, ERROR_REFUSED, "a %s is never deleted", call->kind->name);
}

static bool poll(const struct call *call, const json_t *identity, struct receipt *receipt,
                 struct error *outcome, struct error *err)
{
    return kind_of(call)->poll
               ? kind_of(call)->poll(call, identity, receipt, outcome, err)
               : error_set(err, ERROR_STATE, "the state is damaged: a %s has no requests",
                           call->kind->name);
}

static const struct catalog CATALOG = {0};

static const struct driver_ops OPERATIONS = {
    .name = "template",
    .has_kind = has_kind,
    .schema = schema,
    .catalog = &CATALOG,
    .list_permissions = list_permissions,
    .describe = describe,
    .home = home,
    .locate = locate,
    .prepare = prepare,
    .find = find,
    .read = read_object,
    .look_up = look_up,
    .create = create,
    .update = update,
    .mark = mark,
    .destroy = destroy,
    .poll = poll,
};

struct driver *template_driver_new(struct driver *direct)
{
    struct template_driver *driver = NEW(struct template_driver);
    *driver = (struct template_driver){{&OPERATIONS}, direct};
    return &driver->driver;
}

void template_driver_free(struct driver *driver)
{
    free(driver);
}
