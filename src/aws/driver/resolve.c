/* Follows the references and the Secret selectors of a manifest. */
#include "aws/driver/operations.h"
#include "base/placeholder.h"

struct resolution {
    struct resolver *resolver;
    const struct aws_reference *reference;
    json_t *secret_paths;
    struct error *err;
};

static json_t *unknown_part(const json_t *value)
{
    json_auto_t *shown = placeholder_display(value);
    const char *name = json_text_at(shown, "from.name");
    return unknown_new(name ? name : "a reference");
}

static bool follow(const struct resolution *resolution, const json_t *given, json_t **ret)
{
    if (unknown_within(given)) {
        *ret = unknown_part(given);
        return true;
    }
    const struct aws_reference *reference = resolution->reference;
    const char *name = json_text_at(given, "from.name");
    if (!name)
        return error_set(resolution->err, ERROR_INVALID, "spec.%s needs from.name",
                         reference->path);

    size_t length = strcspn(reference->kind, "/");
    AUTO_FREE char *api_version =
        text_format("%.*s" ACK_GROUP_SUFFIX "/" AWS_VERSION, (int)length, reference->kind);
    return resolution->resolver->field(
        resolution->resolver, api_version, reference->kind + length + 1,
        json_text_at(given, "from.namespace"), name,
        reference->value ? reference->value : "status.ackResourceMetadata.arn", ret,
        resolution->err);
}

static bool resolve_reference(json_t *parent, const char *name, const char *where, void *context)
{
    const struct resolution *resolution = context;
    json_auto_t *given = json_incref(json_object_get(parent, name));
    json_object_del(parent, name);
    const char *fills = resolution->reference->fills;
    if (!given || (json_is_blank(given) && (!json_is_array(given) || json_at(parent, fills))))
        return true;

    json_auto_t *value = json_is_array(given) ? json_array() : NULL;
    if (!value && !follow(resolution, given, &value))
        return false;
    for (size_t i = 0; i < json_array_size(given); i++) {
        json_t *element = NULL;
        if (!follow(resolution, json_array_get(given, i), &element))
            return false;
        json_array_append_new(value, element);
    }
    json_object_set(parent, fills, value);
    return true;
}

static bool resolve_secret(json_t *parent, const char *name, const char *where, void *context)
{
    const struct resolution *resolution = context;
    const json_t *selector = json_object_get(parent, name);
    if (!selector)
        return true;

    const char *secret = json_text_at(selector, "name");
    const char *key = json_text_at(selector, "key");
    json_t *text = NULL;
    if (unknown_within(selector))
        text = unknown_new("a Secret");
    else if (!secret || !key)
        return error_set(resolution->err, ERROR_INVALID,
                         "spec.%s%s needs the name and key of a Secret", where, name);
    else if (!resolution->resolver->secret(resolution->resolver,
                                           json_text_at(selector, "namespace"), secret, key, &text,
                                           resolution->err))
        return false;
    json_object_set_new(parent, name, text);
    json_array_append_new(resolution->secret_paths, json_sprintf("spec.%s%s", where, name));
    return true;
}

bool aws_resolve(struct aws_task *task, struct resolver *resolver, json_t *secret_paths,
                 struct error *err)
{
    struct resolution resolution = {.resolver = resolver, .secret_paths = secret_paths, .err = err};
    FOR_ROWS (row, task->table->references, fills) {
        resolution.reference = row;
        if (row->path && !aws_visit(task->spec, row->path, resolve_reference, &resolution))
            return false;
    }
    FOR_ROWS (row, task->table->fields, path)
        if (row->is_selector && !aws_visit(task->spec, row->path, resolve_secret, &resolution))
            return false;
    return true;
}
