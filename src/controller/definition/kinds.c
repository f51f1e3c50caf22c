#include "controller/definition/kinds.h"

#include "base/json.h"
#include "base/text.h"
#include "controller/conditions.h"
#include "controller/definition/crd.h"
#include "kube/client.h"

bool kinds_list(struct kinds *kinds, struct error *err)
{
    AUTO_FREE char *path = kube_path(&kube_crds, NULL, NULL);
    AUTO_FREE char *selector = text_format(DEFINITION_NAME_LABEL "=%s", kinds->definition);
    struct kube_request request = {.path = path, .selector = selector};
    return kube_list(kinds->controller->kube, &request, &kinds->crds, err);
}

static char *api_version_of(const json_t *crd)
{
    return text_format("%s/%s", json_text_at(crd, "spec.group"),
                       json_text_at(crd, "spec.versions[0].name"));
}

static bool discover_kind(const struct kinds *kinds, const json_t *crd,
                          const struct kube_resource **ret, struct error *err)
{
    AUTO_FREE char *api_version = api_version_of(crd);
    if (!condition_is_true(json_at(crd, "status.conditions"), "Established")) {
        const json_t *names = condition_find(json_at(crd, "status.conditions"), "NamesAccepted");
        bool is_refused = text_equal(json_text_at(names, "status"), "False");
        return error_set(err, is_refused ? ERROR_REFUSED : ERROR_BUSY,
                         "the CRD %s is not established: %s", kube_name(crd),
                         is_refused ? json_text_at(names, "message") ?: "" : "it is new");
    }
    if (kube_discover(kinds->controller->kube, api_version, json_text_at(crd, "spec.names.kind"),
                      ret, err))
        return true;
    if (err->kind == ERROR_ABSENT)
        err->kind = ERROR_BUSY;
    return false;
}

bool kinds_serve(const struct kinds *kinds, struct error *err)
{
    struct controller *controller = kinds->controller;
    json_auto_t *kept = json_array();
    size_t index;
    json_t *crd;
    json_array_foreach (kinds->crds, index, crd) {
        AUTO_FREE char *api_version = api_version_of(crd);
        json_array_append_new(
            kept, json_sprintf("%s.%s", json_text_at(crd, "spec.names.kind"), api_version));
    }
    documents_unfollow(controller->documents, kinds->definition, kept);

    bool serves_all = true;
    json_array_foreach (kinds->crds, index, crd) {
        const struct kube_resource *resource;
        if (discover_kind(kinds, crd, &resource, err))
            documents_follow(controller->documents, resource, controller->options->selector,
                             kinds->definition);
        else
            serves_all = false;
    }
    return serves_all;
}

static json_t *existing_crd(const struct kinds *kinds, const struct definition *definition)
{
    size_t index;
    json_t *crd;
    json_array_foreach (kinds->crds, index, crd)
        if (text_equal(json_text_at(crd, "spec.group"), definition->group) &&
            text_equal(json_text_at(crd, "spec.names.kind"), definition->kind))
            return crd;
    return NULL;
}

static bool create_crd(struct kinds *kinds, const json_t *wanted, struct error *err)
{
    AUTO_FREE char *path = kube_path(&kube_crds, NULL, NULL);
    json_t *created;
    if (kube_call(kinds->controller->kube,
                  &(struct kube_request){.method = "POST", .path = path, .body = wanted}, &created,
                  err)) {
        json_array_append_new(kinds->crds, created);
        return true;
    }
    if (err->kind == ERROR_EXISTS)
        error_format(err, ERROR_EXISTS, "the CRD %s exists, and was not made for this definition",
                     kube_name(wanted));
    return false;
}

bool kinds_check_compatible(const struct kinds *kinds, const struct definition *definition,
                            const json_t *object, struct error *err)
{
    const json_t *existing = existing_crd(kinds, definition);
    if (!existing)
        return true;
    json_auto_t *bare = crd_without_kept_fields(existing);
    json_auto_t *wanted = crd_for(definition, NULL);
    json_auto_t *changes = crd_breaking_changes(bare, wanted);
    const char *consent = kube_annotation(object, KRO_PREFIX "allow-breaking-changes");
    if (!json_array_size(changes) || text_equal(consent, "true"))
        return true;
    AUTO_FREE char *list = json_strings_join(changes, "; ");
    error_format(err, ERROR_REFUSED, "breaking changes detected: %s", list);
    return error_hint(err, "to make them anyway, annotate the definition with " KRO_PREFIX
                           "allow-breaking-changes=true");
}

bool kinds_ensure(struct kinds *kinds, const struct definition *definition, const json_t *object,
                  bool keeps_older, struct error *err)
{
    const json_t *existing = existing_crd(kinds, definition);
    json_auto_t *wanted = crd_for(definition, json_text_at(existing, "spec.names.plural"));
    /* For status.stackctl. As a property of its own, kro would refuse to take the CRD back. */
    json_put(wanted, CRD_SCHEMA ".properties.status.x-kubernetes-preserve-unknown-fields",
             json_true());
    if (kinds->controller->options->is_as_kro)
        crd_narrow_for_kro(wanted, definition);
    if (!kube_label(existing, KRO_VERSION_LABEL))
        kube_set_metadata(wanted, "labels", KRO_VERSION_LABEL,
                          json_string(kinds->controller->version_label));
    if (!existing)
        return create_crd(kinds, wanted, err);
    if (json_at(existing, "metadata.deletionTimestamp"))
        return error_set(err, ERROR_BUSY, "the CRD %s is being deleted", kube_name(existing));
    if (!kinds_check_compatible(kinds, definition, object, err))
        return false;
    if (keeps_older)
        crd_keep_fields(wanted, existing);

    json_auto_t *bare = crd_without_kept_fields(existing);
    json_auto_t *next = json_overlay(bare, wanted);
    json_put(next, "spec.names", json_share(json_at(wanted, "spec.names")));
    if (json_same(next, existing))
        return true;
    AUTO_FREE char *path = kube_path(&kube_crds, NULL, kube_name(existing));
    struct kube_request request = {.method = "PUT", .path = path, .body = next};
    kube_forget_group(kinds->controller->kube, definition->group);
    return kube_call(kinds->controller->kube, &request, NULL, err);
}

/* In every shard, as `--selector` must not hide an instance from this. */
bool kinds_check_unused(const struct kinds *kinds, struct error *err)
{
    size_t index;
    json_t *crd;
    json_array_foreach (kinds->crds, index, crd) {
        const struct kube_resource *resource;
        if (!condition_is_true(json_at(crd, "status.conditions"), "Established"))
            continue;
        if (!discover_kind(kinds, crd, &resource, err))
            return false;
        AUTO_FREE char *path = kube_path(resource, NULL, NULL);
        struct kube_request request = {
            .path = path, .query = "limit=1", .accept = KUBE_METADATA_LIST};
        json_auto_t *page = NULL;
        if (!kube_call(kinds->controller->kube, &request, &page, err))
            return false;
        if (json_at(page, "items[0]"))
            return error_set(err, ERROR_IN_USE, "it is deleted once no %s is left", resource->kind);
    }
    return true;
}

bool kinds_delete(const struct kinds *kinds, struct error *err)
{
    for (size_t i = 0; i < json_array_size(kinds->crds); i++) {
        AUTO_FREE char *path =
            kube_path(&kube_crds, NULL, kube_name(json_array_get(kinds->crds, i)));
        struct kube_request request = {.method = "DELETE", .path = path};
        if (!kube_call(kinds->controller->kube, &request, NULL, err) && !kube_is_not_found(err))
            return false;
    }
    return true;
}
