#include "engine/observe/references.h"

#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/observe/other_stacks.h"
#include "engine/observe/readers.h"
#include "engine/observe/target.h"
#include "engine/state/conceal.h"
#include "graph/manifest.h"

static json_t *reference_to(const struct node_task *node, const char *api_version, const char *kind,
                            const char *namespace, const char *name)
{
    const char *own = json_text_at(node->item->manifest, "metadata.namespace");
    const char *fallback = own ? own : node->walk->stack->namespace;
    return json_pack("{s:s, s:s, s:{s:s, s:s}}", "apiVersion", api_version, "kind", kind,
                     "metadata", "namespace", namespace && *namespace ? namespace : fallback,
                     "name", name);
}

static const struct secret_kind *secret_kind_of(const struct node_task *node)
{
    return registry_secret_kind(node->task.run->engine->registry);
}

static bool is_secret(const struct node_task *node, const json_t *reference)
{
    const struct secret_kind *kind = secret_kind_of(node);
    return kind && text_equal(json_text_at(reference, "kind"), kind->name) &&
           api_groups_are_same(json_text_at(reference, "apiVersion"), kind->api_version);
}

static bool report_absent(const json_t *reference, struct error *err)
{
    return error_set(err, ERROR_ABSENT, "there is no %s \"%s\" in namespace %s",
                     json_text_at(reference, "kind"), json_text_at(reference, "metadata.name"),
                     json_text_at(reference, "metadata.namespace"));
}

static const json_t *local_input(const struct node_task *node, const json_t *reference)
{
    const struct stack *stack = node->walk->stack;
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

static bool look_up_and_note(struct run *run, const struct call *call, const json_t *reference,
                             json_t **ret, struct error *err)
{
    AUTO_OBJECTS named = {0};
    json_auto_t *view = NULL;
    if (!UNLOCKED(&run->scheduler,
                  call->driver->ops->look_up(call, reference, &view, &named, err)) ||
        (named.count && !readers_note(run, call, named.items[0], err)))
        return false;
    warn_of_unreadable(run, call, &named);
    *ret = TAKE(view);
    return true;
}

/* Through whichever driver serves the kind, but for `except`. */
static bool look_up(struct node_task *node, const json_t *reference, const struct driver *except,
                    json_t **ret, struct error *err)
{
    struct run *run = node->task.run;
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
    call.document = node->walk->stack->document;
    return look_up_and_note(run, &call, reference, ret, err);
}

static json_t *unknown_for(const json_t *reference, const char *path)
{
    AUTO_FREE char *source = text_format("(%s of %s %s)", path, json_text_at(reference, "kind"),
                                         json_text_at(reference, "metadata.name"));
    return unknown_new(source);
}

/* Gives a NULL view if the node's object does not exist yet. */
static bool view_of_node(struct node_task *node, const struct node_task *other, json_t **ret,
                         struct error *err)
{
    bool is_late = json_strings_have(node->item->late_links, other->item->key) || other == node;
    if (!is_late && other->result.is_settled)
        json_strings_add(node->prepared.referenced, other->item->key);
    *ret = json_share(other->result.view);
    if (other->result.view)
        return true;
    if (other->task.state != TASK_OPEN) {
        error_format(err, ERROR_FAILED, "blocked by %s", other->item->key);
        return task_give_up(&node->task, TASK_BLOCKED);
    }
    node->prepared.awaits_peers |= is_late;
    return is_late || node->task.run->is_dry ||
           error_set(err, ERROR_ABSENT, "node %s does not exist yet", other->item->key);
}

static bool has_peers_to_come(const struct node_task *node)
{
    for (size_t i = 0; i < json_array_size(node->item->late_links); i++)
        if (!walk_listed_node(node->walk, node->item->late_links, i))
            return true;
    return false;
}

/* In this stack, then in the namespace's other stacks, then wherever else the kind is served. */
static bool find_view(struct node_task *node, const json_t *reference, json_t **ret,
                      bool *is_provisional, struct error *err)
{
    struct run *run = node->task.run;
    const struct node_task *other = walk_node_named(node->walk, reference);
    if (other) {
        *is_provisional = !other->result.view || other->result.is_provisional;
        return view_of_node(node, other, ret, err);
    }
    if (has_peers_to_come(node)) {
        *is_provisional = node->prepared.awaits_peers = true;
        return true;
    }
    if (is_secret(node, reference))
        return look_up(node, reference, NULL, ret, err);

    const struct change *planned = other_stacks_find_planned(run, reference);
    if (!other_stacks_find_object(run, reference, ret, err))
        return false;
    if (*ret && planned && planned->alias && planned->action == ACTION_REPLACE) {
        json_decref(TAKE(*ret));
        return *is_provisional = true;
    }
    if (*ret || look_up(node, reference, node->prepared.call.driver, ret, err))
        return true;
    if (err->kind == ERROR_CREDENTIALS)
        report_absent(reference, err); /* there is no cluster to have it */
    return *is_provisional = planned && err->kind == ERROR_ABSENT;
}

static bool resolve_field(struct node_task *node, const json_t *reference, const char *path,
                          json_t **ret, struct error *err)
{
    json_auto_t *view = NULL;
    bool is_provisional = false;
    if (!find_view(node, reference, &view, &is_provisional, err))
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

static bool resolve_secret(struct node_task *node, const json_t *reference, const char *key,
                           json_t **ret, struct error *err)
{
    json_auto_t *view = json_share(local_input(node, reference));
    bool is_provisional = false;
    if (!view && !find_view(node, reference, &view, &is_provisional, err))
        return error_wrap(err, "reading Secret \"%s\"", json_text_at(reference, "metadata.name"));

    json_auto_t *secret = secret_reveal(view);
    json_t *value = secret_kind_of(node)->text(secret, key);
    if (!value && !is_provisional)
        return error_set(err, ERROR_ABSENT, "Secret \"%s\" has no text under the key \"%s\"",
                         json_text_at(reference, "metadata.name"), key);
    *ret = value ? value : unknown_for(reference, key);
    secret_texts_collect(*ret, node->prepared.secret_texts);
    secret_texts_collect(*ret, node->task.run->secrets);
    return true;
}

static bool on_field(struct resolver *resolver, const char *api_version, const char *kind,
                     const char *namespace, const char *name, const char *path, json_t **ret,
                     struct error *err)
{
    struct node_task *node = ((struct node_resolver *)resolver)->node;
    scheduler_enter(&node->task.run->scheduler);
    json_auto_t *reference = reference_to(node, api_version, kind, namespace, name);
    bool is_resolved = resolve_field(node, reference, path, ret, err);
    scheduler_leave(&node->task.run->scheduler);
    return is_resolved;
}

static bool on_secret(struct resolver *resolver, const char *namespace, const char *name,
                      const char *key, json_t **ret, struct error *err)
{
    struct node_task *node = ((struct node_resolver *)resolver)->node;
    const struct secret_kind *kind = secret_kind_of(node);
    if (!kind)
        return error_set(err, ERROR_INVALID, "this run has nowhere to read secrets from");
    scheduler_enter(&node->task.run->scheduler);
    json_auto_t *reference = reference_to(node, kind->api_version, kind->name, namespace, name);
    bool is_resolved = resolve_secret(node, reference, key, ret, err);
    scheduler_leave(&node->task.run->scheduler);
    return is_resolved;
}

struct node_resolver node_resolver(struct node_task *node)
{
    return (struct node_resolver){{on_field, on_secret}, node};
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

/* Leaves the node's view NULL if too little is known to look. */
static bool fetch_external(struct node_task *node, struct error *err)
{
    struct run *run = node->task.run;
    const json_t *reference = node->item->manifest;
    if (unknown_within(reference))
        return true;
    if (manifest_is(reference, STACKCTL_GROUP, "ResourceGraph") &&
        json_text_at(reference, "metadata.name"))
        return other_stacks_read_stack(run, reference, &node->result.view,
                                       &node->result.is_provisional, err);

    json_auto_t *view = json_share(local_input(node, reference));
    if (!view) {
        if (!prepare_place(node, err))
            return false;
        if (node->prepared.is_blind)
            return true;
        if (!look_up_and_note(run, &node->prepared.call, node->prepared.manifest, &view, err))
            return false;
    }
    json_auto_t *named = json_is_array(view) ? json_share(view) : json_overlay(reference, view);
    node->result.view = is_secret(node, reference)
                            ? with_secret_data_wrapped(secret_kind_of(node), named)
                            : json_share(named);
    return true;
}

bool observe_external(struct node_task *node, struct error *err)
{
    const struct run *run = node->task.run;
    task_describe(&node->task, ACTION_READ, REASON_EXTERNAL, NULL);
    slot_copy_text(&node->task.change->id, json_text_at(node->item->manifest, "metadata.name"));
    slot_take(&node->result.view, NULL);

    bool is_ready = fetch_external(node, err) &&
                    (!node->result.view || node->result.is_provisional ||
                     expansion_is_ready(node->walk->expansion, node->item, node->result.view, err));
    if (!is_ready) {
        bool may_come = err->kind == ERROR_BUSY ||
                        (err->kind == ERROR_ABSENT &&
                         (run->options->never_waits || node_depends_on_pending(node)));
        if (!run->is_dry || !may_come)
            return false;
        task_set_state(&node->task, node->task.change->state, err->message);
    }

    node->result.is_provisional |= !is_ready || !node->result.view;
    if (!node->result.view) {
        AUTO_FREE char *source = text_format("${%s}", node->item->key);
        node->result.view = unknown_new(source);
    }
    return true;
}
