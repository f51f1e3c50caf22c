/* Whose an object is, by our marks or by the labels of kro and its ApplySets. */
#include "base/json.h"
#include "base/text.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"

static const struct kube_driver_options *options_of(const struct call *call)
{
    return &kube_driver_of(call->driver)->options;
}

const char *kube_manager(const struct call *call)
{
    return options_of(call)->is_as_kro ? KRO_FIELD_MANAGER : KUBE_FIELD_MANAGER;
}

static bool is_member(const struct call *call, const json_t *live)
{
    const char *applyset = options_of(call)->applyset;
    return applyset && text_equal(kube_label(live, APPLYSET_MEMBER_LABEL), applyset);
}

json_t *kube_marks_of(const struct call *call, const json_t *live)
{
    json_auto_t *marks = kube_marks(live);
    if (options_of(call)->is_as_kro && json_is_blank(marks) && !is_member(call, live))
        return kube_marks_from_labels(live);
    return TAKE(marks);
}

bool kube_is_inherited(const struct call *call, const json_t *live)
{
    const char *instance = kube_label(live, KRO_INSTANCE_ID_LABEL);
    return (instance && text_equal(instance, json_text_at(call->document, "metadata.uid"))) ||
           (options_of(call)->is_as_kro && is_member(call, live));
}

void kube_add_membership(const struct call *call, json_t *fields)
{
    const struct kube_driver_options *options = options_of(call);
    if (!options->applyset)
        return;
    kube_set_metadata(fields, "labels", APPLYSET_MEMBER_LABEL, json_string(options->applyset));
    if (call->node.count) {
        kube_set_metadata(fields, "labels", KRO_PREFIX "collection-index",
                          json_sprintf("%zu", call->node.index));
        kube_set_metadata(fields, "labels", KRO_PREFIX "collection-size",
                          json_sprintf("%zu", call->node.count));
    }
    json_int_t wave = json_integer_value(json_object_get(options->waves, call->node.id));
    if (options->is_as_kro && wave)
        kube_set_metadata(fields, "annotations", KRO_WAVE_ANNOTATION,
                          json_sprintf("%" JSON_INTEGER_FORMAT, wave));
}
