#include "engine/observe/references.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/execute/dependencies.h"
#include "engine/observe/other_stacks.h"
#include "engine/state/conceal.h"
#include "graph/manifest.h"

char *manifest_alias(const json_t *manifest)
{
    const char *api_version = json_text_at(manifest, "apiVersion");
    const char *kind = json_text_at(manifest, "kind");
    const char *namespace = json_text_at(manifest, "metadata.namespace");
    const char *name = json_text_at(manifest, "metadata.name");
    if (!api_version || !kind || !name)
        return NULL;
    AUTO_FREE char *group = api_group(api_version);
    return catalog_alias(group, kind, namespace ? namespace : "", name);
}

static json_t *reference_to(const struct job *job, const char *api_version, const char *kind,
                            const char *namespace, const char *name)
{
    const char *own = json_text_at(job->item->manifest, "metadata.namespace");
    const char *fallback = own ? own : job->walk->stack->namespace;
    return json_pack("{s:s, s:s, s:{s:s, s:s}}", "apiVersion", api_version, "kind", kind,
                     "metadata", "namespace", namespace && *namespace ? namespace : fallback,
                     "name", name);
}

static const struct secret_kind *secret_kind_of(const struct job *job)
{
    return registry_secret_kind(job->task.run->engine->registry);
}

static bool is_secret(const struct job *job, const json_t *reference)
{
    const struct secret_kind *kind = secret_kind_of(job);
    return kind && text_equal(json_text_at(reference, "kind"), kind->name) &&
           api_groups_are_same(json_text_at(reference, "apiVersion"), kind->api_version);
}

static bool report_absent(const json_t *reference, struct error *err)
{
    return error_set(err, ERROR_ABSENT, "there is no %s \"%s\" in namespace %s",
                     json_text_at(reference, "kind"), json_text_at(reference, "metadata.name"),
                     json_text_at(reference, "metadata.namespace"));
}

static const json_t *local_input(const struct job *job, const json_t *reference)
{
    const struct stack *stack = job->walk->stack;
    AUTO_FREE char *wanted = manifest_alias(reference);
    for (size_t i = 0; wanted && i < json_array_size(stack->local_inputs); i++) {
        const json_t *input = json_array_get(stack->local_inputs, i);
        json_auto_t *defaults = json_pack("{s:{s:s}}", "metadata", "namespace", stack->namespace);
        json_auto_t *placed = json_overlay(defaults, input);
        AUTO_FREE char *alias = manifest_alias(placed);
        if (text_equal(alias, wanted))
            return input;
    }
    return NULL;
}

/* Through whichever driver serves the kind, but for `except`. */
static bool look_up(struct job *job, const json_t *reference, const struct driver *except,
                    json_t **ret, struct error *err)
{
    struct run *run = job->task.run;
    const char *api_version = json_text_at(reference, "apiVersion");
    const char *kind = json_text_at(reference, "kind");
    struct call call = {0};
    if (!UNLOCKED(&run->scheduler,
                  registry_route(run->engine->registry, api_version, kind, &call.driver, err)) ||
        call.driver == except)
        return report_absent(reference, err);

    const struct driver_ops *ops = call.driver->ops;
    const struct lifecycle lifecycle = {0};
    json_auto_t *place = NULL;
    if (!UNLOCKED(&run->scheduler, ops->describe(call.driver, api_version, kind, &call.kind, err) &&
                                       ops->locate(call.driver, call.kind, reference, &lifecycle,
                                                   NULL, &place, err)))
        return false;
    call.place = place;
    call.document = job->walk->stack->document;
    return UNLOCKED(&run->scheduler, ops->look_up(&call, reference, ret, err));
}

static json_t *unknown_for(const json_t *reference, const char *path)
{
    AUTO_FREE char *source = text_format("(%s of %s %s)", path, json_text_at(reference, "kind"),
                                         json_text_at(reference, "metadata.name"));
    return unknown_new(source);
}

/* Gives a NULL view if the node's object does not exist yet. */
static bool view_of_node(struct job *job, const struct job *other, json_t **ret, struct error *err)
{
    bool is_late = json_strings_have(job->item->late_links, other->item->key) || other == job;
    if (!is_late && other->is_settled)
        json_strings_add(job->referenced, other->item->key);
    *ret = json_share(other->view);
    if (other->view)
        return true;
    if (other->task.state != TASK_OPEN) {
        error_format(err, ERROR_FAILED, "blocked by %s", other->item->key);
        return task_give_up(&job->task, TASK_BLOCKED);
    }
    job->awaits_peers |= is_late;
    return is_late || job->task.run->is_plan ||
           error_set(err, ERROR_ABSENT, "node %s does not exist yet", other->item->key);
}

static bool has_peers_to_come(const struct job *job)
{
    for (size_t i = 0; i < json_array_size(job->item->late_links); i++)
        if (!walk_listed_job(job->walk, job->item->late_links, i))
            return true;
    return false;
}

/* In this stack, then in the namespace's other stacks, then wherever else the kind is served. */
static bool find_view(struct job *job, const json_t *reference, json_t **ret, bool *is_provisional,
                      struct error *err)
{
    struct run *run = job->task.run;
    const struct job *other = walk_job_named(job->walk, reference);
    if (other) {
        *is_provisional = !other->view || other->is_provisional;
        return view_of_node(job, other, ret, err);
    }
    if (has_peers_to_come(job)) {
        *is_provisional = job->awaits_peers = true;
        return true;
    }
    if (is_secret(job, reference))
        return look_up(job, reference, NULL, ret, err);

    if (!other_stacks_find_object(run, reference, job->walk->reads, ret, err))
        return false;
    if (*ret || look_up(job, reference, job->call.driver, ret, err))
        return true;
    /* A stack that was planned before this one may be about to make it. */
    *is_provisional = run->is_plan && json_object_size(run->options->planned_outputs);
    if (*is_provisional)
        return true;
    return err->kind == ERROR_CREDENTIALS ? report_absent(reference, err) : false;
}

static bool resolve_field(struct job *job, const json_t *reference, const char *path, json_t **ret,
                          struct error *err)
{
    json_auto_t *view = NULL;
    bool is_provisional = false;
    if (!find_view(job, reference, &view, &is_provisional, err))
        return false;

    const json_t *value = json_at(view, path);
    if (secret_within(value))
        return error_set(err, ERROR_INVALID, "%s of %s \"%s\" is sensitive, so it cannot be an id",
                         path, json_text_at(reference, "kind"),
                         json_text_at(reference, "metadata.name"));
    if (!value && !is_provisional)
        return error_set(err, ERROR_ABSENT, "%s \"%s\" has no %s", json_text_at(reference, "kind"),
                         json_text_at(reference, "metadata.name"), path);
    *ret = value ? json_share(value) : unknown_for(reference, path);
    return true;
}

static bool resolve_secret(struct job *job, const json_t *reference, const char *key, json_t **ret,
                           struct error *err)
{
    json_auto_t *view = json_share(local_input(job, reference));
    bool is_provisional = false;
    if (!view && !find_view(job, reference, &view, &is_provisional, err))
        return error_wrap(err, "reading Secret \"%s\"", json_text_at(reference, "metadata.name"));

    json_auto_t *secret = secret_reveal(view);
    json_t *value = secret_kind_of(job)->text(secret, key);
    if (!value && !is_provisional)
        return error_set(err, ERROR_ABSENT, "Secret \"%s\" has no text under the key \"%s\"",
                         json_text_at(reference, "metadata.name"), key);
    *ret = value ? value : unknown_for(reference, key);
    secret_texts_collect(*ret, job->secret_texts);
    secret_texts_collect(*ret, job->task.run->secrets);
    return true;
}

static bool on_field(struct resolver *resolver, const char *api_version, const char *kind,
                     const char *namespace, const char *name, const char *path, json_t **ret,
                     struct error *err)
{
    struct job *job = ((struct job_resolver *)resolver)->job;
    scheduler_enter(&job->task.run->scheduler);
    json_auto_t *reference = reference_to(job, api_version, kind, namespace, name);
    bool is_resolved = resolve_field(job, reference, path, ret, err);
    scheduler_leave(&job->task.run->scheduler);
    return is_resolved;
}

static bool on_secret(struct resolver *resolver, const char *namespace, const char *name,
                      const char *key, json_t **ret, struct error *err)
{
    struct job *job = ((struct job_resolver *)resolver)->job;
    const struct secret_kind *kind = secret_kind_of(job);
    if (!kind)
        return error_set(err, ERROR_INVALID, "this run has nowhere to read secrets from");
    scheduler_enter(&job->task.run->scheduler);
    json_auto_t *reference = reference_to(job, kind->api_version, kind->name, namespace, name);
    bool is_resolved = resolve_secret(job, reference, key, ret, err);
    scheduler_leave(&job->task.run->scheduler);
    return is_resolved;
}

struct job_resolver job_resolver(struct job *job)
{
    return (struct job_resolver){{on_field, on_secret}, job};
}

static json_t *with_secret_data_wrapped(const struct secret_kind *kind, const json_t *view)
{
    if (json_is_array(view)) {
        json_t *all = json_array();
        for (size_t i = 0; i < json_array_size(view); i++)
            json_array_append_new(all, with_secret_data_wrapped(kind, json_array_get(view, i)));
        return all;
    }
    json_auto_t *paths = json_array();
    for (const char *const *path = kind->paths; *path; path++)
        json_strings_add(paths, *path);
    return conceal_by_wrapping(view, paths);
}

/* Leaves the job's view NULL if too little is known to look. */
static bool fetch_external(struct job *job, struct error *err)
{
    struct run *run = job->task.run;
    const json_t *reference = job->item->manifest;
    if (unknown_within(reference))
        return true;
    if (manifest_is(reference, STACKCTL_GROUP, "ResourceGraph") &&
        json_text_at(reference, "metadata.name"))
        return other_stacks_read_stack(run, reference, job->walk->reads, &job->view,
                                       &job->is_provisional, err);

    json_auto_t *view = json_share(local_input(job, reference));
    if (!view) {
        if (!job_locate(job, err))
            return false;
        if (job->is_blind)
            return true;
        if (!UNLOCKED(&run->scheduler,
                      job->call.driver->ops->look_up(&job->call, job->manifest, &view, err)))
            return false;
    }
    json_auto_t *named = json_is_array(view) ? json_share(view) : json_overlay(reference, view);
    job->view = is_secret(job, reference) ? with_secret_data_wrapped(secret_kind_of(job), named)
                                          : json_share(named);
    return true;
}

bool job_read_external(struct job *job, struct error *err)
{
    const struct run *run = job->task.run;
    task_describe(&job->task, ACTION_READ, "external", NULL);
    task_note(&job->task, "id", json_text_at(job->item->manifest, "metadata.name"));
    slot_take(&job->view, NULL);

    bool is_ready = fetch_external(job, err) &&
                    (!job->view || job->is_provisional ||
                     expansion_is_ready(job->walk->expansion, job->item, job->view, err));
    if (!is_ready) {
        bool may_come = err->kind == ERROR_BUSY ||
                        (err->kind == ERROR_ABSENT &&
                         (run->options->never_waits || job_depends_on(job, job_is_pending)));
        if (!run->is_plan || !may_come)
            return false;
        task_note(&job->task, "waitingFor", err->message);
    }

    job->is_provisional |= !is_ready || !job->view;
    if (!job->view) {
        AUTO_FREE char *source = text_format("${%s}", job->item->key);
        job->view = unknown_new(source);
    }
    dependencies_publish(job);
    walk_settle(job->walk, job);
    return true;
}
