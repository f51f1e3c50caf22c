/* From an item's manifest to what its driver will apply, and where. */
#include "base/digest.h"
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/observe/observe.h"
#include "engine/observe/references.h"
#include "engine/observe/secrecy.h"
#include "engine/state/conceal.h"
#include "graph/manifest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { NAME_SUFFIX_DIGITS = 8 };

static bool choose_driver(struct node_task *node, const char *api_version, const char *kind,
                          struct error *err)
{
    struct run *run = node->task.run;
    const struct record *record = state_of_node(&run->state, node->item->key, RECORD_CURRENT);
    struct driver *driver = record && record_is_of_kind(record, api_version, kind)
                                ? registry_driver(run->engine->registry, record->driver)
                                : NULL;
    if (!driver && !UNLOCKED(&run->scheduler, registry_route(run->engine->registry, api_version,
                                                             kind, &driver, err)))
        return false;
    node->prepared.call.driver = driver;
    node->prepared.call.document = node->walk->stack->document;
    struct node_position *position = &node->prepared.call.node;
    position->id = item_node(node->item, &position->index, &position->count);
    return UNLOCKED(&run->scheduler, driver->ops->describe(driver, api_version, kind,
                                                           &node->prepared.call.kind, err));
}

static json_t *without_annotations(const json_t *manifest, const char *part)
{
    json_t *copy = json_deep_copy(manifest);
    json_t *annotations = json_at(copy, "metadata.annotations");
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (annotations, next, name, value)
        if (strstr(name, part))
            json_object_del(annotations, name);
    return copy;
}

static bool read_lifecycle(struct node_task *node, struct error *err)
{
    const json_t *manifest = node->item->manifest;
    lifecycle_release(&node->prepared.lifecycle);
    const char *foreign = node->prepared.call.kind->foreign_annotations;
    slot_take(&node->prepared.annotated,
              foreign ? without_annotations(manifest, foreign) : json_share(manifest));
    return lifecycle_read(node->prepared.annotated, &node->prepared.lifecycle, err);
}

bool prepare_place(struct node_task *node, struct error *err)
{
    struct run *run = node->task.run;
    const char *api_version = json_text_at(node->item->manifest, "apiVersion");
    const char *kind = json_text_at(node->item->manifest, "kind");
    slot_take(&node->prepared.manifest, secret_reveal(node->item->manifest));
    node->prepared.is_blind = !api_version || !kind;
    if (node->prepared.is_blind)
        return true;
    if (!choose_driver(node, api_version, kind, err) || !read_lifecycle(node, err))
        return false;

    const char *cluster_key = node->prepared.lifecycle.cluster;
    const struct node_task *cluster = walk_node(node->walk, cluster_key);
    if (cluster_key && !(cluster && cluster->result.view))
        return error_set(err, ERROR_INVALID, "its cluster, node %s, is not part of the stack",
                         cluster_key);
    node->prepared.is_blind =
        node->prepared.lifecycle.is_incomplete || (cluster && cluster->result.is_renewed);
    if (node->prepared.is_blind)
        return true;

    json_auto_t *cluster_view = cluster ? secret_reveal(cluster->result.view) : NULL;
    struct driver *driver = node->prepared.call.driver;
    json_t *place = NULL;
    /* Guarding first, where it will surely be needed, makes missing credentials one error. */
    bool has_own_route = cluster || node->prepared.lifecycle.role_arn;
    if ((!has_own_route && !run_guard(run, driver, NULL, err)) ||
        !UNLOCKED(&run->scheduler,
                  driver->ops->locate(driver, node->prepared.call.kind, node->prepared.manifest,
                                      &node->prepared.lifecycle, cluster_view, &place, err)))
        return false;
    /* Most nodes are in one place. */
    if (json_equal(place, run->last_place))
        json_decref(place);
    else
        slot_take(&run->last_place, place);
    place = run->last_place;
    slot_share(&node->prepared.place, place);
    slot_share(&node->task.change->place, json_object_get(place, "at"));
    node->prepared.call.place = place;
    node->prepared.is_blind = unknown_within(place);
    return node->prepared.is_blind || run_guard(run, driver, place, err);
}

static bool ask_driver(struct node_task *node, const json_t *manifest, struct desired *ret,
                       struct error *err)
{
    struct node_resolver resolver = node_resolver(node);
    desired_release(ret);
    node->prepared.call.managed = node->prepared.call.wanted = NULL;
    return UNLOCKED(&node->task.run->scheduler,
                    node->prepared.call.driver->ops->prepare(&node->prepared.call, manifest,
                                                             &node->prepared.lifecycle,
                                                             &resolver.base, ret, err));
}

/* The same for the same stack, node, place and fixed fields: so the object can be found again, and
 * its replacement has another name. */
static json_t *generate_name(const struct node_task *node)
{
    const struct kind *kind = node->prepared.call.kind;
    json_auto_t *seed = json_pack("[s, s, O?]", node->task.run->session->name, node->item->key,
                                  json_object_get(node->prepared.place, "at"));
    json_auto_t *fixed = json_object();
    json_array_append(seed, fixed);
    for (size_t i = 0; i < kind->field_count; i++) {
        const char *path = kind->fields[i].path;
        json_t *value = json_at(node->prepared.desired.fields, path);
        if ((kind->fields[i].traits & FIELD_FIXED) && !text_equal(path, kind->name_path) &&
            !json_is_blank(value) && !paths_overlap(node->prepared.secret_paths, path))
            json_object_set(fixed, path, value);
    }
    const char *stem = json_text_at(node->prepared.manifest, "metadata.name");
    if (!stem || unknown_within(seed))
        return unknown_new("(generated name)");

    bool is_hyphenated = !kind->name_separator || text_equal(kind->name_separator, "-");
    /* Some services give an ending a meaning, as in "nodes.fifo", so it stays at the end. */
    const char *ending = strrchr(stem, '.') && is_hyphenated ? strrchr(stem, '.') : "";
    size_t fixed_length = 1 + NAME_SUFFIX_DIGITS + strlen(ending);
    size_t room = kind->name_limit > fixed_length ? kind->name_limit - fixed_length : SIZE_MAX;
    AUTO_FREE char *text = json_canonical(seed);
    AUTO_FREE char *hash = digest_sha256_hex(text, strlen(text));
    size_t stem_length = MIN(strlen(stem) - strlen(ending), room);
    while (stem_length > 1 && !isalnum((unsigned char)stem[stem_length - 1]))
        stem_length--;
    AUTO_FREE char *name =
        text_format("%.*s-%.*s%s", (int)stem_length, stem, NAME_SUFFIX_DIGITS, hash, ending);
    if (kind->traits & KIND_NAME_IS_LOWER_CASE)
        text_make_lower(name);
    AUTO_BUFFER separated = {0};
    for (const char *at = name; *at; at++)
        if (is_hyphenated || isalnum((unsigned char)*at))
            buffer_add_char(&separated, *at);
        else
            buffer_add_text(&separated, kind->name_separator);
    return json_string(separated.data);
}

/* Takes `name`. */
static void set_name(const struct node_task *node, json_t **manifest, json_t *name)
{
    json_auto_t *named = json_object();
    json_put(named, node->prepared.call.kind->name_path, name);
    slot_take(manifest, json_overlay(*manifest, named));
}

static bool make_desired(struct node_task *node, struct error *err)
{
    const char *name_path = node->prepared.call.kind->name_path;
    node->prepared.has_generated_name =
        name_path && json_is_blank(json_at(node->prepared.manifest, name_path));
    if (node->prepared.has_generated_name) {
        set_name(node, &node->prepared.manifest, unknown_new("(generated name)"));
        if (!ask_driver(node, node->prepared.manifest, &node->prepared.desired, err))
            return false;
        secrecy_track(node);
        set_name(node, &node->prepared.manifest, generate_name(node));
        json_strings_add(node->prepared.passed_over, name_path);
    }
    if (!ask_driver(node, node->prepared.manifest, &node->prepared.desired, err))
        return false;
    secrecy_track(node);
    return true;
}

static void leave_out_late_fields(struct node_task *node)
{
    const struct kind *kind = node->prepared.call.kind;
    slot_take(&node->prepared.desired.fields, json_deep_copy(node->prepared.desired.fields));
    for (size_t i = 0; i < kind->field_count; i++) {
        const char *path = kind->fields[i].path;
        if ((kind->fields[i].traits & FIELD_LATE) &&
            unknown_within(json_at(node->prepared.desired.fields, path))) {
            json_put(node->prepared.desired.fields, path, NULL);
            json_strings_add(node->prepared.passed_over, path);
        }
    }
}

static json_t *as_unknown(const json_t *content, void *context)
{
    return unknown_new(SECRET_DISPLAY);
}

/* A natural key is stored and shown, so it must come out the same without the secrets. */
static bool check_key_is_public(struct node_task *node, struct error *err)
{
    if (!node->prepared.desired.key || !secret_within(node->item->manifest))
        return true;
    json_auto_t *manifest = secret_replace(node->item->manifest, as_unknown, NULL);
    if (node->prepared.has_generated_name)
        set_name(node, &manifest,
                 json_share(json_at(node->prepared.manifest, node->prepared.call.kind->name_path)));

    CLEANUP(desired_release) struct desired without_secrets = {0};
    if (!ask_driver(node, manifest, &without_secrets, err))
        return false;
    return json_same(without_secrets.key, node->prepared.desired.key) ||
           error_set(err, ERROR_INVALID,
                     "its name is computed from a sensitive value, and names have to be stored "
                     "and shown");
}

static bool check_is_only_claim(struct node_task *node, struct error *err)
{
    if (!node->prepared.desired.key || unknown_within(node->prepared.desired.key) ||
        node->prepared.lifecycle.read_only)
        return true;
    /* Identical items are one object, unless it is metadata.name that names them. */
    if (node->lookalike && !node->prepared.has_generated_name &&
        !json_at(node->prepared.desired.fields, "metadata.name")) {
        node->twin = node->lookalike;
        return true;
    }
    AUTO_FREE char *group = api_group(node->prepared.call.kind->api_version);
    json_auto_t *identity =
        json_pack("[s, s, O?, O]", group, node->prepared.call.kind->name,
                  json_object_get(node->prepared.place, "at"), node->prepared.desired.key);
    AUTO_FREE char *label = json_canonical(identity);
    const char *rival = json_string_value(json_object_get(node->walk->claims, label));
    if (rival && !text_equal(rival, node->item->key))
        return error_set(err, ERROR_INVALID, "it is the same %s as node %s",
                         node->prepared.call.kind->name, rival);
    json_object_set_new(node->walk->claims, label, json_string(node->item->key));
    return true;
}

/* What a plan lacks may be what an earlier node is going to make, such as a kind's definition. */
static bool may_come_to_exist(const struct node_task *node, const struct error *err)
{
    const struct run *run = node->task.run;
    return run->is_dry && err->kind == ERROR_ABSENT &&
           (node_depends_on_pending(node) || run->options->never_waits);
}

static bool prepare(struct node_task *node, struct error *err)
{
    node->prepared.awaits_peers = false;
    slot_take(&node->prepared.passed_over, json_array());
    slot_take(&node->prepared.referenced, json_array());
    secrecy_begin(node);

    if (!prepare_place(node, err))
        return false;
    if (node->prepared.is_blind)
        return true;
    if (!make_desired(node, err))
        return false;
    if (node->prepared.awaits_peers)
        leave_out_late_fields(node);

    slot_take(&node->prepared.concealed, secrecy_conceal(node));
    return check_key_is_public(node, err) && check_is_only_claim(node, err);
}

bool prepare_node(struct node_task *node, struct error *err)
{
    if (!prepare(node, err)) {
        if (!may_come_to_exist(node, err))
            return false;
        node->prepared.is_blind = true;
        task_set_state(&node->task, node->task.change->state, err->message);
    }
    if (!node->task.run->is_dry &&
        (node->prepared.is_blind || unknown_within(node->prepared.desired.fields)))
        return error_set(err, ERROR_INVALID, "it needs a value that nothing in the stack gives");
    node->prepared.is_done = true;
    return true;
}
