/* Every write names the UID and the resourceVersion that it expects, so none can land on an object
 * that was made again, or taken by another holder, since it was read. */
#include "base/json.h"
#include "base/text.h"
#include "kube/driver/differences.h"
#include "kube/driver/managed_fields.h"
#include "kube/driver/parts.h"
#include "kube/metadata.h"
#include "kube/observer.h"
#include "resource/marks.h"

#include <string.h>

#define APPLY_QUERY "force=true"

/* No stored object has this version, so an apply that expects it can create but never change. */
#define VERSION_OF_NO_OBJECT "1"

enum { CONFLICT_TRIES = 5, LABEL_VALUE_LIMIT = 63 };

/* One write, which can be made for any recent state of its object. */
struct write {
    const struct call *call;
    const struct object *object;
    const json_t *fields;
    const json_t *marks;
    struct kube_request request; /* but for its path and body */
    json_t *(*body_for)(const struct write *write, const json_t *live);
};

static bool is_as_kro(const struct call *call)
{
    return kube_driver_of(call->driver)->options.is_as_kro;
}

/* kro's objects are marked only once they are retained. */
static const json_t *marks_to_write(const struct call *call, const json_t *marks)
{
    return is_as_kro(call) && !json_object_get(marks, MARK_RETAINED) ? NULL : marks;
}

static void add_label(json_t *body, const json_t *fields, const char *name, const char *value,
                      size_t length)
{
    if (length <= LABEL_VALUE_LIMIT && !kube_label(fields, name))
        kube_set_metadata(body, "labels", name, json_stringn(value, length));
}

/* Leaves those that `fields` has as they are. */
static void add_labels(const struct call *call, const json_t *fields, const json_t *marks,
                       json_t *body)
{
    const json_t *labels = kube_driver_of(call->driver)->options.labels;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)labels, name, value) {
        /* The version stays that of whoever made the object, so that a takeover changes nothing. */
        const json_t *keeper = text_equal(name, KRO_VERSION_LABEL)                      ? body
                               : text_equal(name, MANAGED_BY_LABEL) && !is_as_kro(call) ? fields
                                                                                        : NULL;
        add_label(body, keeper, name, json_string_value(value), json_string_length(value));
    }

    const char *node = call->node.id ?: json_text_at(marks, MARK_NODE);
    if (labels && node)
        add_label(body, NULL, KRO_PREFIX "node-id", node,
                  strspn(node, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"));
}

static json_t *expecting(json_t *body, const char *at, const json_t *live)
{
    json_t *expectation = json_object_get(body, at);
    json_object_set(expectation, "uid", json_at(live, "metadata.uid"));
    json_object_set(expectation, "resourceVersion", json_at(live, "metadata.resourceVersion"));
    return body;
}

static bool send_to(const struct call *call, const struct site *site, struct kube_request request,
                    const json_t *target, json_t **ret, struct error *err)
{
    AUTO_FREE char *query = text_format("fieldManager=%s%s%s", kube_manager(call),
                                        request.query ? "&" : "", request.query ?: "");
    request.query = text_equal(request.method, "PATCH") ? query : NULL;
    AUTO_FREE char *path = kube_path(site->resource, kube_namespace(target), kube_name(target));
    request.path = path;
    request.user = site->user;
    return kube_call(site->kube, &request, ret, err);
}

static void report(const struct site *site, const json_t *live)
{
    if (site->observer && kube_name(live))
        site->observer->saw(site->observer, site->resource, kube_namespace(live), kube_name(live),
                            live);
}

/* After a conflict. A change that leaves the marks alone, of status say, is no reason to stop. */
static bool catch_up(const struct site *site, const struct write *write, json_t **live,
                     struct error *err)
{
    const struct object *object = write->object;
    json_auto_t *fresh = NULL;
    if (!site_fetch(site, kube_namespace(*live), kube_name(*live), &fresh, err))
        return false;
    json_auto_t *marks = kube_marks_of(write->call, fresh);
    if (!json_equal(json_at(fresh, "metadata.uid"), json_object_get(object->identity, "uid")))
        return error_set(err, ERROR_CONFLICT, "%s was deleted meanwhile", object->id);
    if (!json_equal(marks, object->marks))
        return error_set(err, ERROR_CONFLICT, "%s changed owner meanwhile", object->id);
    json_decref(*live);
    *live = TAKE(fresh);
    return true;
}

/* Leaves in `live` the state that the write was made for. */
static bool perform(const struct site *site, const struct write *write, json_t **live, json_t **ret,
                    struct error *err)
{
    *live = json_share(write->object->memo);
    if (!site->resource)
        return error_set(err, ERROR_CONFLICT, "the cluster no longer serves its kind");
    for (unsigned tries = 1;; tries++) {
        json_auto_t *body = write->body_for(write, *live);
        json_auto_t *refusal = NULL;
        struct kube_request request = write->request;
        request.body = body;
        request.refusal = &refusal;
        if (send_to(write->call, site, request, *live, ret, err))
            return true;
        if (err->kind != ERROR_CONFLICT && write->request.refusal)
            *write->request.refusal = TAKE(refusal);

        /* What is not found may be the object, or something that it names. */
        struct error cause = *err;
        if ((cause.kind != ERROR_CONFLICT && !kube_is_not_found(&cause)) ||
            !catch_up(site, write, live, err))
            return false;
        if (cause.kind != ERROR_CONFLICT || tries == CONFLICT_TRIES) {
            *err = cause;
            return false;
        }
    }
}

static bool change(const struct site *site, const struct write *write, struct error *err)
{
    json_auto_t *before = NULL;
    json_auto_t *after = NULL;
    if (!perform(site, write, &before, &after, err))
        return false;
    report(site, after);
    return true;
}

bool kube_create(const struct call *call, const struct desired *desired, const json_t *marks,
                 struct receipt *receipt, struct error *err)
{
    struct site site;
    if (!site_open(call, &site, err))
        return false;
    json_auto_t *body = kube_applied_body(desired->fields, marks_to_write(call, marks), NULL);
    add_labels(call, desired->fields, marks, body);
    json_put(body, "metadata.resourceVersion", json_string(VERSION_OF_NO_OBJECT));

    struct kube_request request = {.method = "PATCH",
                                   .query = APPLY_QUERY,
                                   .body = body,
                                   .content_type = KUBE_APPLY_PATCH,
                                   .is_unrepeatable = true};
    json_auto_t *live = NULL;
    if (send_to(call, &site, request, body, &live, err)) {
        report(&site, live);
        receipt->object = kube_object_from(call, &site, live);
        return true;
    }

    bool is_taken = err->kind == ERROR_CONFLICT || err->kind == ERROR_EXISTS;
    struct error ignored;
    /* The observer must not go on saying that it is absent. */
    if (site.observer && (is_taken || err->kind == ERROR_UNCERTAIN) &&
        !site_fetch(&site, kube_namespace(body), kube_name(body), &live, &ignored))
        site_lose_sight(&site);
    return is_taken ? error_set(err, ERROR_EXISTS, "%s \"%s\" already exists", call->kind->name,
                                kube_name(body))
                    : false;
}

static json_t *dry_run_body(const struct write *write, const json_t *live)
{
    const json_t *marks = marks_to_write(write->call, write->marks);
    return expecting(kube_applied_body(write->fields, marks, live), "metadata", live);
}

static json_t *update_body(const struct write *write, const json_t *live)
{
    json_t *body = dry_run_body(write, live);
    add_labels(write->call, write->fields, write->marks, body);
    return body;
}

bool kube_dry_run(const struct call *call, const struct object *object, const json_t *fields,
                  struct dry_run *ret, struct error *err)
{
    struct write write = {.call = call,
                          .object = object,
                          .fields = fields,
                          .marks = object->marks,
                          .request = {.method = "PATCH",
                                      .query = APPLY_QUERY "&dryRun=All",
                                      .content_type = KUBE_APPLY_PATCH,
                                      .refusal = &ret->refusal},
                          .body_for = dry_run_body};
    struct site site;
    return site_open(call, &site, err) && perform(&site, &write, &ret->before, &ret->after, err);
}

static json_t *claim_body(const struct write *write, const json_t *live)
{
    return expecting(
        json_pack("{s:{s:o}}", "metadata", "managedFields",
                  managed_fields_claiming(live, kube_manager(write->call), write->fields)),
        "metadata", live);
}

/* After an apply that was refused. An apply removes only what is ours, so displaced members are
 * made ours first; the object itself then changes in one step. */
static bool claim_displaced(const struct site *site, const struct write *refused, json_t *refusal,
                            struct error *err)
{
    json_auto_t *paths = differences_displaced(refused->object->fields, refused->fields, refusal);
    const struct write write = {.call = refused->call,
                                .object = refused->object,
                                .fields = paths,
                                .request = {.method = "PATCH", .content_type = KUBE_MERGE_PATCH},
                                .body_for = claim_body};
    return json_array_size(paths) && json_is_blank(json_at(refusal, "details.causes")) &&
           change(site, &write, err);
}

bool kube_update(const struct call *call, const struct update *update, struct receipt *receipt,
                 struct error *err)
{
    struct write write = {
        .call = call,
        .object = update->object,
        .fields = update->fields,
        .marks = update->marks,
        .request = {.method = "PATCH", .query = APPLY_QUERY, .content_type = KUBE_APPLY_PATCH},
        .body_for = update_body};
    json_auto_t *refusal = NULL;
    write.request.refusal = &refusal;
    struct site site;
    if (!site_open(call, &site, err))
        return false;
    if (change(&site, &write, err))
        return true;
    write.request.refusal = NULL;
    return claim_displaced(&site, &write, refusal, err) && change(&site, &write, err);
}

/* Those that we applied, or that name the stack's own document, go. */
static json_t *owners_to_keep(const struct call *call, const json_t *live)
{
    json_t *kept = json_array();
    size_t index;
    json_t *owner;
    json_array_foreach (json_at(live, "metadata.ownerReferences"), index, owner) {
        const json_t *uid = json_object_get(owner, "uid");
        if (!json_equal(uid, json_at(call->document, "metadata.uid")) &&
            !managed_fields_have_owner(live, kube_manager(call), uid))
            json_array_append(kept, owner);
    }
    return kept;
}

static json_t *mark_body(const struct write *write, const json_t *live)
{
    json_t *patch = json_object();
    kube_add_marks(patch, marks_to_write(write->call, write->marks), true);
    bool is_held = !json_is_blank(write->marks) && !json_object_get(write->marks, MARK_RETAINED);
    if (json_object_get(write->marks, MARK_RETAINED) && json_at(live, "metadata.ownerReferences"))
        json_put(patch, "metadata.ownerReferences", owners_to_keep(write->call, live));
    /* kro would prune what is still part of an instance's ApplySet. */
    if (!is_held && kube_label(live, APPLYSET_MEMBER_LABEL) &&
        kube_label(live, KRO_INSTANCE_ID_LABEL))
        kube_set_metadata(patch, "labels", APPLYSET_MEMBER_LABEL, json_null());
    if (is_held) {
        bool was_kro = text_equal(kube_label(live, MANAGED_BY_LABEL), "kro");
        add_labels(write->call, was_kro ? NULL : live, write->marks, patch);
        if (kube_label(live, KRO_VERSION_LABEL))
            kube_set_metadata(patch, "labels", KRO_VERSION_LABEL, NULL);
        json_put(patch, "metadata.managedFields",
                 managed_fields_taken_over(live, kube_manager(write->call)));
    }
    return expecting(patch, "metadata", live);
}

/* A tenant's rights may vanish with its namespace, so what it has shown that it could write, by
 * marking it, is given up with the controller's own. */
static void act_as_controller_if_marked(const struct call *call, const struct object *object,
                                        struct site *site)
{
    const char *stack = kube_driver_of(call->driver)->options.stack;
    AUTO_FREE char *ours = stack ? mark_value(stack) : NULL;
    if (ours && text_equal(object_mark(object, MARK_STACK), ours))
        site->user = NULL;
}

bool kube_mark(const struct call *call, const struct object *object, const json_t *marks,
               struct receipt *receipt, struct error *err)
{
    struct write write = {.call = call,
                          .object = object,
                          .marks = marks,
                          .request = {.method = "PATCH", .content_type = KUBE_MERGE_PATCH},
                          .body_for = mark_body};
    if (!marks_to_write(call, marks) && !json_is_blank(marks) && json_is_blank(object->marks) &&
        kube_label(object->memo, KRO_INSTANCE_ID_LABEL) &&
        text_equal(kube_label(object->memo, KRO_INSTANCE_ID_LABEL),
                   json_text_at(call->document, "metadata.uid")))
        return true;
    struct site site;
    if (!site_reopen(call, &site, err))
        return false;
    if (json_object_get(marks, MARK_RETAINED))
        act_as_controller_if_marked(call, object, &site);
    return change(&site, &write, err);
}

/* Left to its default, deleting a Job would orphan its pods. */
static json_t *delete_body(const struct write *write, const json_t *live)
{
    json_t *options = json_pack("{s:s, s:{}}", "propagationPolicy", "Background", "preconditions");
    return expecting(options, "preconditions", live);
}

bool kube_destroy(const struct call *call, const struct object *object,
                  const struct deletion *deletion, struct receipt *receipt, struct error *err)
{
    struct write write = {
        .call = call, .object = object, .request.method = "DELETE", .body_for = delete_body};
    struct site site;
    if (!site_reopen(call, &site, err))
        return false;
    act_as_controller_if_marked(call, object, &site);
    json_auto_t *before = NULL;
    return perform(&site, &write, &before, NULL, err);
}
