#include "controller/watch/copies.h"

#include "base/json.h"
#include "base/lock.h"
#include "base/table.h"
#include "base/text.h"
#include "controller/conditions.h"
#include "controller/rollout/steps.h"
#include "controller/served.h"
#include "kube/client.h"
#include "kube/metadata.h"
#include "kube/watch.h"

#include <string.h>

/* How long changes to instances gather before their definition hears of them. */
enum { GATHER_MS = 500 };

void document_release(struct document *document)
{
    free(document->definition);
    json_decref(document->object);
}

char *document_key(const struct kube_resource *resource, const char *namespace, const char *name)
{
    AUTO_FREE char *group = kube_group_of(resource->api_version);
    return text_format("%s.%s/%s/%s", resource->plural, group, namespace ?: "", name ?: "");
}

char *rollout_key(const char *definition)
{
    return text_format(ROLLOUT_KEY_PREFIX "%s", definition);
}

static void wake_rollout(const struct source *source, int64_t delay_ms)
{
    AUTO_FREE char *key = source->is_counted ? rollout_key(source->definition) : NULL;
    if (key)
        queue_add_soon(source->documents->queue, key, delay_ms);
}

static void summarise(struct copy *copy, const json_t *object)
{
    AUTO_INSTANCE before = copy->instance;
    copy->instance = instance_of(object);
    /* The sooner a failure halts a rollout, the fewer instances follow it. */
    if (!instance_equal(&before, &copy->instance))
        wake_rollout(copy->source, copy->instance.state == INSTANCE_FAILED ? 0 : GATHER_MS);
}

void copy_fill(struct copy *copy, json_t *object)
{
    if (copy->source->definition)
        summarise(copy, object);
    json_put(object, KUBE_MANAGED_FIELDS, NULL);
    kube_set_metadata(object, "annotations", KUBE_LAST_APPLIED, NULL);
    free(copy->text);
    copy->text = copy->source->is_served ? json_dumps(object, JSON_COMPACT) : NULL;
    copy->version = kube_version(object);
    copy->is_ready = condition_is_true(json_at(object, "status.conditions"), CONDITION_READY);
    copy->is_orphaning =
        is_being_deleted(object) &&
        (copy->is_orphaning || json_strings_have(json_at(object, "metadata.finalizers"), "orphan"));
    copy->source->revision++;
}

static void drop(struct copy *copy)
{
    struct documents *documents = copy->source->documents;
    copy->source->revision++;
    if (copy->source->is_served)
        queue_add(documents->queue, copy->key);
    wake_rollout(copy->source, GATHER_MS);
    table_remove(&documents->copies, copy->key);
    instance_release(&copy->instance);
    free(copy->text);
    free(copy->key);
    free(copy);
}

static void take_change(struct source *source, json_t *object, bool exists)
{
    struct documents *documents = source->documents;
    AUTO_FREE char *name =
        document_key(source->resource, kube_namespace(object), kube_name(object));
    AUTO_FREE char *key = text_format("%s%s", source->is_served ? "" : "counted:", name);
    struct copy *copy = table_get(&documents->copies, key);
    if (!exists) {
        if (copy)
            drop(copy);
        return;
    }
    if (!copy) {
        copy = NEW(struct copy);
        copy->key = TAKE(key);
        table_put(&documents->copies, copy->key, copy);
    }
    copy->source = source;
    copy->is_listed = true;

    /* A list is believed even if it goes back, as it does after the cluster is restored. */
    uint64_t version = kube_version(object);
    if (version && (source->is_listing ? version == copy->version : version <= copy->version))
        return;
    copy_fill(copy, object);
    if (!copy->is_being_written && source->is_served)
        queue_add(documents->queue, copy->key);
}

static void for_each_copy(struct source *source, void (*visit)(struct copy *copy, void *context),
                          void *context)
{
    AUTO_FREE struct copy **copies = (struct copy **)table_values(&source->documents->copies);
    for (struct copy **copy = copies; *copy; copy++)
        if ((*copy)->source == source)
            visit(*copy, context);
}

static void unlist(struct copy *copy, void *context)
{
    copy->is_listed = false;
}

static void drop_if_unlisted(struct copy *copy, void *context)
{
    if (!copy->is_listed)
        drop(copy);
}

static void take_event(void *context, enum watch_event event, json_t *object)
{
    struct source *source = context;
    WITH_LOCK(&source->documents->lock);
    if (event == WATCH_LISTING) {
        source->is_listing = true;
        for_each_copy(source, unlist, NULL);
    } else if (event == WATCH_LISTED) {
        source->is_listing = false;
        source->is_complete = true;
        for_each_copy(source, drop_if_unlisted, NULL);
        wake_rollout(source, 0);
    } else if (event == WATCH_FOLLOWING) {
        source->is_failing = false;
    } else {
        take_change(source, object, event == WATCH_CHANGED);
    }
}

static void take_failure(void *context, const struct error *err)
{
    struct source *source = context;
    if (!source->is_failing)
        log_setback(source->documents->log, "cannot watch", source->resource->plural, err);
    source->is_failing = true;
}

static void add_source(struct source model, const char *selector, const char *definition)
{
    struct documents *documents = model.documents;
    struct source *source = NEW(struct source);
    *source = model;
    source->definition = definition ? text_copy(definition) : NULL;
    source->revision = 1;
    *APPEND(documents->sources, documents->source_count) = source;
    source->watch =
        watch_start(documents->kube, &(struct watch_options){.resource = source->resource,
                                                             .selector = selector,
                                                             .notify = take_event,
                                                             .fail = take_failure,
                                                             .context = source});
}

void documents_follow(struct documents *documents, const struct kube_resource *resource,
                      const char *selector, const char *definition)
{
    WITH_LOCK(&documents->lock);
    for (size_t i = 0; i < documents->source_count; i++)
        if (documents->sources[i]->resource == resource &&
            text_equal(documents->sources[i]->definition, definition))
            return;
    add_source((struct source){documents, resource, .is_served = true,
                               .is_counted = definition && !selector},
               selector, definition);
    /* A rollout spans the shards. */
    if (definition && selector)
        add_source((struct source){documents, resource, .is_counted = true}, NULL, definition);
}

/* The watch's callbacks take the lock, so it is stopped without it. */
static void source_free(struct source *source)
{
    watch_stop(source->watch);
    WITH_LOCK(&source->documents->lock);
    for_each_copy(source, unlist, NULL);
    for_each_copy(source, drop_if_unlisted, NULL);
    free(source->definition);
    free(source);
}

static struct source *take_unwanted(struct documents *documents, const char *definition,
                                    const json_t *kept)
{
    WITH_LOCK(&documents->lock);
    for (size_t i = 0; i < documents->source_count; i++) {
        struct source *source = documents->sources[i];
        AUTO_FREE char *name =
            text_format("%s.%s", source->resource->kind, source->resource->api_version);
        if (text_equal(source->definition, definition) && !json_strings_have(kept, name)) {
            documents->sources[i] = documents->sources[--documents->source_count];
            return source;
        }
    }
    return NULL;
}

void documents_unfollow(struct documents *documents, const char *definition, const json_t *kept)
{
    for (struct source *source; (source = take_unwanted(documents, definition, kept));)
        source_free(source);
}

bool documents_are_complete(struct documents *documents)
{
    WITH_LOCK(&documents->lock);
    for (size_t i = 0; i < documents->source_count; i++)
        if (!documents->sources[i]->is_complete)
            return false;
    return true;
}

const struct kube_resource **documents_namesakes(struct documents *documents,
                                                 const struct kube_resource *resource)
{
    WITH_LOCK(&documents->lock);
    const struct kube_resource **found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < documents->source_count; i++) {
        const struct source *other = documents->sources[i];
        if (other->definition && other->is_served && other->resource != resource &&
            text_equal(other->resource->kind, resource->kind))
            *APPEND(found, count) = other->resource;
    }
    *APPEND(found, count) = NULL;
    return found;
}

bool documents_get(struct documents *documents, const char *key, struct document *ret)
{
    AUTO_FREE char *text = NULL;
    {
        WITH_LOCK(&documents->lock);
        const struct copy *copy = table_get(&documents->copies, key);
        if (!copy)
            return false;
        text = text_copy(copy->text);
        ret->resource = copy->source->resource;
        ret->is_orphaning = copy->is_orphaning;
        ret->definition = copy->source->definition ? text_copy(copy->source->definition) : NULL;
    }
    ret->object = json_loads(text, JSON_ALLOW_NUL, NULL);
    return true;
}

static void collect(struct copy *copy, void *objects)
{
    json_array_append_new(objects, json_loads(copy->text, JSON_ALLOW_NUL, NULL));
}

json_t *documents_all_if_changed(struct documents *documents, const struct kube_resource *resource,
                                 uint64_t *revision)
{
    WITH_LOCK(&documents->lock);
    for (size_t i = 0; i < documents->source_count; i++) {
        struct source *source = documents->sources[i];
        if (source->resource != resource || source->revision == *revision)
            continue;
        json_t *objects = json_array();
        for_each_copy(source, collect, objects);
        *revision = source->revision;
        return objects;
    }
    return NULL;
}

static void wake_if_behind(struct copy *copy, void *rollout)
{
    if (!rollout || rollout_revision_for(rollout, &copy->instance) != copy->instance.revision)
        queue_add(copy->source->documents->queue, copy->key);
}

void documents_wake_behind(struct documents *documents, const char *definition,
                           const json_t *rollout)
{
    WITH_LOCK(&documents->lock);
    for (size_t i = 0; i < documents->source_count; i++)
        if (documents->sources[i]->is_served &&
            text_equal(documents->sources[i]->definition, definition))
            for_each_copy(documents->sources[i], wake_if_behind, (void *)rollout);
}

void documents_wake_instances(struct documents *documents, const char *definition)
{
    documents_wake_behind(documents, definition, NULL);
}

static void list_instance(struct copy *copy, void *context)
{
    struct instance_list *list = context;
    *APPEND(list->items, list->count) = instance_copy(&copy->instance);
}

bool documents_instances(struct documents *documents, const char *definition,
                         struct instance_list *ret)
{
    WITH_LOCK(&documents->lock);
    bool is_followed = false;
    for (size_t i = 0; i < documents->source_count; i++) {
        struct source *source = documents->sources[i];
        if (!source->is_counted || !text_equal(source->definition, definition))
            continue;
        if (!source->is_complete)
            return false;
        is_followed = true;
        for_each_copy(source, list_instance, ret);
    }
    return is_followed;
}

static void count_by_readiness(struct copy *copy, void *counts)
{
    ((int *)counts)[copy->is_ready]++;
}

json_t *documents_census(struct documents *documents)
{
    WITH_LOCK(&documents->lock);
    json_t *census = json_array();
    for (size_t i = 0; i < documents->source_count; i++) {
        struct source *source = documents->sources[i];
        if (!source->is_served)
            continue;
        int counts[2] = {0};
        for_each_copy(source, count_by_readiness, counts);
        AUTO_FREE char *group = kube_group_of(source->resource->api_version);
        json_array_append_new(census,
                              json_pack("{s:s++, s:i, s:i}", "kind", source->resource->kind, ".",
                                        group, "ready", counts[true], "unready", counts[false]));
    }
    return census;
}

struct documents *documents_new(struct kube *kube, struct queue *queue, log_sink *log)
{
    struct documents *documents = NEW(struct documents);
    *documents = (struct documents){kube, queue, log, .lock = PTHREAD_MUTEX_INITIALIZER};
    return documents;
}

void documents_free(struct documents *documents)
{
    for (size_t i = 0; i < documents->source_count; i++)
        source_free(documents->sources[i]);
    free((void *)documents->sources);
    table_release(&documents->copies);
    free(documents);
}
