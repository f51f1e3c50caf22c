/* Objects that are handed to ACK's controllers, and what cannot be asked of them there. */
#include "base/json.h"
#include "base/text.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"

#include <string.h>

bool is_ack_kind(const char *api_version)
{
    return strstr(api_version, "." ACK_PREFIX) != NULL;
}

const struct kind *ack_direct_kind(const struct kube_driver *driver, const char *api_version,
                                   const char *kind)
{
    struct driver *direct = driver->options.direct;
    const struct kind *description;
    struct error ignored;
    bool is_known =
        direct && direct->ops->describe(direct, api_version, kind, &description, &ignored);
    return is_known ? description : NULL;
}

bool ack_translate_lifecycle(const struct lifecycle *lifecycle, json_t *fields, struct error *err)
{
    const char *unsupported = NULL;
    if (lifecycle->role_arn)
        unsupported = "role-arn";
    else if (lifecycle->stopped)
        unsupported = "power-state";
    else if (lifecycle->empty_on_delete)
        unsupported = "empty-on-delete";
    if (unsupported) {
        error_format(err, ERROR_INVALID, "ACK has this object, and knows nothing of %s%s",
                     ANNOTATION_PREFIX, unsupported);
        return error_hint(err, "remove the annotation, or use --aws direct");
    }
    if (lifecycle->region)
        kube_set_metadata(fields, "annotations", ACK_PREFIX "region",
                          json_string(lifecycle->region));
    return true;
}

static const struct kind *direct_kind_of(const struct call *call)
{
    return ack_direct_kind(kube_driver_of(call->driver), call->kind->api_version, call->kind->name);
}

static const char *name_path_of(const struct kind *direct)
{
    return direct && direct->name_path ? direct->name_path : "spec.name";
}

static bool is_fixed(const struct kind *direct, const char *path)
{
    for (size_t i = 0; direct && i < direct->field_count; i++)
        if (direct->fields[i].traits & FIELD_FIXED && path_is_within(path, direct->fields[i].path))
            return true;
    return text_equal(path, name_path_of(direct)) ||
           text_equal(path, "metadata.annotations[\"" ACK_PREFIX "region\"]");
}

bool ack_check_changes(const struct call *call, const json_t *differences, struct error *err)
{
    const struct kind *direct = direct_kind_of(call);
    size_t index;
    json_t *entry;
    json_array_foreach (differences, index, entry) {
        const char *path = json_text_at(entry, "path");
        bool is_changed = json_object_get(entry, "from") && json_object_get(entry, "to");
        if (json_is_true(json_at(entry, "replaces")) || (is_changed && is_fixed(direct, path))) {
            error_format(err, ERROR_REFUSED,
                         "%s cannot change in place, and ACK would leave the old %s behind", path,
                         call->kind->name);
            return error_hint(err, "change metadata.name too, so that it is replaced");
        }
    }
    return true;
}

/* Two ACK objects with one name in AWS are one resource, which deleting either would delete. */
bool ack_conflicts(const struct call *call, const json_t *held, const json_t *wanted)
{
    const char *path = name_path_of(direct_kind_of(call));
    return json_equal(json_at(held, path), json_at(wanted, path));
}
