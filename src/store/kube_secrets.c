#include "store/kube_secrets.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "kube/resource.h"

#include <inttypes.h>

enum { WRITE_TRIES = 3, LOAD_TRIES = 3 };

static const struct kube_resource secrets = {"v1", "Secret", "secrets", true};

static bool get(const struct secret_storage *storage, const struct kube_resource *resource,
                const char *name, json_t **ret, struct error *err)
{
    AUTO_FREE char *path = kube_path(resource, storage->namespace, name);
    return kube_get(storage->kube, &(struct kube_request){.path = path}, ret, err);
}

/* Replaces an object that has a version, and creates any other. Gives its metadata. */
static bool put(const struct secret_storage *storage, const struct kube_resource *resource,
                const json_t *object, json_t **ret, struct error *err)
{
    bool exists = json_at(object, "metadata.resourceVersion");
    AUTO_FREE char *path =
        kube_path(resource, storage->namespace, exists ? kube_name(object) : NULL);
    struct kube_request request = {
        .method = exists ? "PUT" : "POST", .path = path, .body = object, .accept = KUBE_METADATA};
    return kube_call(storage->kube, &request, ret, err);
}

bool secrets_identify(const struct secret_storage *storage, bool creates, char **ret,
                      struct error *err)
{
    json_auto_t *namespace = NULL;
    if (!get(storage, &kube_namespaces, storage->namespace, &namespace, err))
        return false;
    if (!namespace && creates) {
        json_auto_t *wanted = json_pack("{s:{s:s}}", "metadata", "name", storage->namespace);
        if (!put(storage, &kube_namespaces, wanted, &namespace, err))
            return err->kind == ERROR_EXISTS && secrets_identify(storage, false, ret, err);
    }
    *ret = namespace ? text_copy(json_text_at(namespace, "metadata.uid") ?: "") : NULL;
    return true;
}

bool secrets_list(const struct secret_storage *storage, const char *selector, uint64_t version,
                  json_t *names, struct error *err)
{
    AUTO_FREE char *path = kube_path(&secrets, storage->namespace, NULL);
    AUTO_FREE char *query =
        version ? text_format("resourceVersionMatch=NotOlderThan&resourceVersion=%" PRIu64, version)
                : NULL;
    struct kube_request request = {
        .path = path, .query = query, .selector = selector, .accept = KUBE_METADATA_LIST};
    /* Asking for pages would make an older server pass its cache by. */
    json_auto_t *reply = NULL;
    if (!(version ? kube_call : kube_list)(storage->kube, &request, &reply, err))
        return false;

    const json_t *heads = version ? json_object_get(reply, "items") : reply;
    size_t index;
    json_t *head;
    json_array_foreach (heads, index, head)
        if (state_number(head, STATE_ENTRIES) && kube_annotation(head, STATE_STACK))
            json_array_append_new(names, json_string(kube_annotation(head, STATE_STACK)));
    return true;
}

bool secrets_list_heads(const struct secret_storage *storage, const char *selector, json_t **ret,
                        struct error *err)
{
    AUTO_FREE char *path = kube_path(&secrets, storage->namespace, NULL);
    return kube_list(storage->kube, &(struct kube_request){.path = path, .selector = selector}, ret,
                     err);
}

bool secrets_read_head(const struct secret_storage *storage, const char *stack, json_t **ret,
                       struct error *err)
{
    AUTO_FREE char *name = state_head_name(stack);
    json_auto_t *head = NULL;
    if (!get(storage, &secrets, name, &head, err) || (head && !state_head_check(head, stack, err)))
        return false;
    json_put(head, KUBE_MANAGED_FIELDS, NULL);
    *ret = TAKE(head) ?: state_head_new(stack);
    return true;
}

static bool read_snapshot(const struct secret_storage *storage, const json_t *head, json_t **ret,
                          struct error *err)
{
    const char *snapshot = kube_annotation(head, STATE_SNAPSHOT);
    if (!snapshot) {
        *ret = json_object();
        return true;
    }
    AUTO_BUFFER content = {0};
    for (int64_t i = 0; i < state_number(head, STATE_PARTS); i++) {
        AUTO_FREE char *name =
            state_part_name(kube_annotation(head, STATE_STACK), snapshot, (size_t)i);
        json_auto_t *part = NULL;
        if (!get(storage, &secrets, name, &part, err))
            return false;
        if (!part)
            return error_set(err, ERROR_CONFLICT, "the Secret %s is missing", name);
        if (!state_add_content(part, &content, err))
            return false;
    }
    return entries_decompress(&content, ret, err);
}

bool secrets_read_entries(const struct secret_storage *storage, const json_t *head,
                          json_t **entries, json_t **recent, struct error *err)
{
    AUTO_BUFFER content = {0};
    json_auto_t *changes = NULL;
    if (!state_add_content(head, &content, err) || !entries_decompress(&content, &changes, err) ||
        !read_snapshot(storage, head, entries, err))
        return false;
    entries_apply_changes(*entries, changes);
    *recent = TAKE(changes);
    return true;
}

bool secrets_load(const struct secret_storage *storage, const char *stack, const json_t *known,
                  json_t **ret, struct error *err)
{
    for (unsigned tries = 0; tries < LOAD_TRIES; tries++) {
        json_auto_t *head = tries == 0 ? json_share(known) : NULL;
        json_auto_t *recent = NULL;
        if ((head || secrets_read_head(storage, stack, &head, err)) &&
            secrets_read_entries(storage, head, ret, &recent, err))
            return true;
        if (err->kind != ERROR_CONFLICT)
            return false;
    }
    err->kind = ERROR_STATE;
    return false;
}

static void take_version(json_t *head, const json_t *stored)
{
    json_put(head, "metadata.resourceVersion",
             json_share(json_at(stored, "metadata.resourceVersion")));
}

bool secrets_write_head(const struct secret_storage *storage, json_t *head, struct error *err)
{
    AUTO_FREE char *previous = text_copy(kube_annotation(head, STATE_WRITE) ?: "");
    AUTO_FREE char *write = random_hex(8);
    kube_set_metadata(head, "annotations", STATE_WRITE, json_string(write));

    for (unsigned tries = 0; tries < WRITE_TRIES; tries++) {
        json_auto_t *stored = NULL;
        if (put(storage, &secrets, head, &stored, err)) {
            take_version(head, stored);
            return true;
        }
        if (err->kind != ERROR_CONFLICT && err->kind != ERROR_EXISTS && !kube_is_not_found(err))
            return false;

        /* Either an earlier try of ours arrived, or something that is no writer touched the
         * Secret, or another writer has been here. */
        if (!get(storage, &secrets, kube_name(head), &stored, err))
            return false;
        take_version(head, stored);
        if (text_equal(kube_annotation(stored, STATE_WRITE), write))
            return true;
        if (!text_equal(kube_annotation(stored, STATE_WRITE), previous))
            break;
    }
    return error_set(err, ERROR_CONFLICT, "another writer has changed it");
}

bool secrets_relabel_head(const struct secret_storage *storage, json_t *head, struct error *err)
{
    json_auto_t *stored = NULL;
    if (!put(storage, &secrets, head, &stored, err))
        return false;
    take_version(head, stored);
    return true;
}

bool secrets_delete_head(const struct secret_storage *storage, const json_t *head,
                         struct error *err)
{
    AUTO_FREE char *path = kube_path(&secrets, storage->namespace, kube_name(head));
    json_auto_t *options = json_pack("{s:{s:O}}", "preconditions", "resourceVersion",
                                     json_at(head, "metadata.resourceVersion"));
    struct kube_request request = {.method = "DELETE", .path = path, .body = options};
    return kube_call(storage->kube, &request, NULL, err);
}

bool secrets_write_snapshot(const struct secret_storage *storage, json_t *head,
                            const json_t *entries, struct error *err)
{
    /* The time keeps numbers growing across a head that is deleted and made again. */
    int64_t number = state_number(head, STATE_SNAPSHOT) + 1;
    int64_t now_ms = clock_wall_ms();
    AUTO_FREE char *random = random_hex(4);
    AUTO_FREE char *snapshot =
        text_format("%" PRId64 "-%s", number > now_ms ? number : now_ms, random);

    AUTO_BUFFER content = {0};
    entries_compress(entries, &content);
    size_t count = 0;
    for (size_t at = 0; at < content.length; at += STATE_PART_LIMIT) {
        size_t left = content.length - at;
        json_auto_t *part =
            state_part_new(kube_annotation(head, STATE_STACK), snapshot, count++, content.data + at,
                           left < STATE_PART_LIMIT ? left : STATE_PART_LIMIT);
        /* Only an earlier try of ours can have taken the name. */
        if (!put(storage, &secrets, part, NULL, err) && err->kind != ERROR_EXISTS)
            return false;
    }
    kube_set_metadata(head, "annotations", STATE_SNAPSHOT, json_string(snapshot));
    kube_set_metadata(head, "annotations", STATE_PARTS, json_sprintf("%zu", count));
    return true;
}

/* Going by number, a writer that was paused here cannot take its successor's parts. */
void secrets_sweep(const struct secret_storage *storage, const char *stack, int64_t number)
{
    AUTO_FREE char *hash = state_stack_hash(stack);
    AUTO_FREE char *selector =
        text_format(STATE_PART_LABEL "=%s," STATE_SNAPSHOT_LABEL "<%" PRId64, hash, number);
    AUTO_FREE char *path = kube_path(&secrets, storage->namespace, NULL);
    struct kube_request request = {
        .method = "DELETE", .path = path, .selector = selector, .accept = KUBE_METADATA_LIST};
    struct error ignored;
    if (!kube_call(storage->kube, &request, NULL, &ignored))
        return;
}
