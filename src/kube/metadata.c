#include "kube/metadata.h"

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "driver/driver.h"
#include "graph/project.h"

#include <ctype.h>
#include <string.h>

static const char *const mark_annotations[] = {
    ANNOTATION_PREFIX MARK_STACK,      ANNOTATION_PREFIX MARK_NODE,
    ANNOTATION_PREFIX MARK_HOLDER,     ANNOTATION_PREFIX MARK_TOKEN,
    ANNOTATION_PREFIX MARK_GENERATION, ANNOTATION_PREFIX MARK_RETAINED,
};

static const char *mark_key(size_t index)
{
    return mark_annotations[index] + strlen(ANNOTATION_PREFIX);
}

const char *kube_label(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(json_at(object, "metadata.labels"), name));
}

const char *kube_annotation(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(json_at(object, "metadata.annotations"), name));
}

const char *kube_name(const json_t *object)
{
    return json_text_at(object, "metadata.name");
}

const char *kube_namespace(const json_t *object)
{
    return json_text_at(object, "metadata.namespace");
}

uint64_t kube_version(const json_t *object)
{
    return strtoull(json_text_at(object, "metadata.resourceVersion") ?: "", NULL, 10);
}

json_t *kube_copy(const json_t *object)
{
    static const char *const changeable[] = {"metadata", "metadata.labels", "metadata.annotations"};
    json_t *copy = json_copy((json_t *)object);
    for (size_t i = 0; i < COUNT_OF(changeable); i++)
        json_put(copy, changeable[i], json_copy(json_at(copy, changeable[i])));
    return copy;
}

/* Makes it if it is not there. */
static json_t *object_at(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

void kube_set_metadata(json_t *object, const char *map, const char *name, json_t *value)
{
    json_t *metadata = value ? object_at(object, "metadata") : json_object_get(object, "metadata");
    if (value)
        json_object_set_new(object_at(metadata, map), name, value);
    else
        json_object_del(json_object_get(metadata, map), name);
    if (json_is_blank(json_object_get(metadata, map)))
        json_object_del(metadata, map);
}

json_t *kube_marks(const json_t *object)
{
    json_t *marks = json_object();
    for (size_t i = 0; i < COUNT_OF(mark_annotations); i++)
        json_object_set_new(marks, mark_key(i),
                            json_string(kube_annotation(object, mark_annotations[i])));
    return marks;
}

json_t *kube_marks_from_labels(const json_t *object)
{
    const char *holder = kube_label(object, APPLYSET_MEMBER_LABEL);
    if (!holder)
        return json_object();
    AUTO_FREE char *stack = stack_name(NULL, kube_label(object, KRO_PREFIX "instance-namespace"),
                                       kube_label(object, KRO_PREFIX "instance-kind"),
                                       kube_label(object, KRO_PREFIX "instance-name") ?: holder);
    AUTO_FREE char *mark = mark_value(stack);
    return json_pack("{s:s, s:s}", MARK_STACK, mark, MARK_HOLDER, holder);
}

void kube_remove_marks(json_t *object)
{
    kube_add_marks(object, NULL, false);
}

void kube_add_marks(json_t *object, const json_t *marks, bool fills_with_null)
{
    for (size_t i = 0; i < COUNT_OF(mark_annotations); i++) {
        json_t *value = json_share(json_object_get(marks, mark_key(i)));
        kube_set_metadata(object, "annotations", mark_annotations[i],
                          !value && fills_with_null ? json_null() : value);
    }
}

bool kube_is_bookkeeping(const char *name, const json_t *value)
{
    static const char *const prefixes[] = {
        KRO_PREFIX "instance-", KRO_PREFIX "collection-", KRO_PREFIX "resource-graph-definition-",
        KRO_PREFIX "owned",     KRO_PREFIX "node-id",     KRO_VERSION_LABEL,
        "internal." KRO_PREFIX, APPLYSET_MEMBER_LABEL};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(mark_annotations); i++)
        if (text_equal(name, mark_annotations[i]))
            return true;
    return text_equal(name, MANAGED_BY_LABEL) &&
           text_is_one_of(json_string_value(value), "kro stackctl");
}

bool kube_is_dns_label(const char *text)
{
    size_t length = strlen(text);
    return length > 0 && length <= 63 && text[0] != '-' && text[length - 1] != '-' &&
           strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == length;
}

bool kube_is_label_value(const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) && (!i || i + 1 == length || !strchr("-_.", text[i])))
            return false;
    return length > 0 && length <= 63;
}
