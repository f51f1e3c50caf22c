/* What a node has now, and how that differs from its manifest. */
#include "base/placeholder.h"
#include "base/slot.h"
#include "engine/observe/observe.h"
#include "engine/observe/target.h"

void observed_release(struct observed *observed)
{
    object_free(observed->current.object);
    comparison_release(&observed->current.comparison);
    object_free(observed->candidate.object);
    comparison_release(&observed->candidate.comparison);
    object_list_release(&observed->older);
    record_list_release(&observed->obstacles);
    *observed = (struct observed){0};
}

static void add_replacing(struct comparison *comparison, const char *path, const json_t *from,
                          const json_t *to)
{
    comparison_add(comparison, (struct difference){.path = (char *)path,
                                                   .from = (json_t *)from,
                                                   .to = (json_t *)to,
                                                   .replaces = true});
}

/* Without a part of its natural key, the manifest names another object. */
static void compare_key_parts(const json_t *key, const struct record *record,
                              struct comparison *ret)
{
    const char *part;
    json_t *value;
    json_object_foreach (record->key, part, value) {
        AUTO_FREE char *path = text_format("spec.%s", part);
        if (!json_object_get(key, part) && json_at(record->sent, path))
            add_replacing(ret, path, value, NULL);
    }
}

/* True if the object is of another kind, place or name, which settles the comparison. */
static bool compare_identity(const struct node_task *node, const struct record *record,
                             const struct object *object, struct comparison *ret)
{
    const struct kind *kind = node->prepared.call.kind;
    const json_t *key = node->prepared.desired.key;
    if (record && !record_is_of_kind(record, kind->api_version, kind->name)) {
        json_auto_t *former = json_string(record->kind);
        add_replacing(ret, "kind", former, json_object_get(node->prepared.manifest, "kind"));
    } else if (record && !record_is_at(record, node->prepared.place)) {
        add_replacing(ret, "place", json_object_get(record->place, "at"),
                      json_object_get(node->prepared.place, "at"));
    } else if (node->prepared.call.driver->ops->compare && object->key && !unknown_within(key) &&
               !json_same(object->key, key)) {
        add_replacing(ret, "metadata.name", object->key, key);
    } else if (record && key && !unknown_source(key)) {
        compare_key_parts(key, record, ret);
    }
    return ret->replaces;
}

bool observe_compare(struct node_task *node, const struct record *record,
                     const struct object *object, bool unknowns_differ, struct comparison *ret,
                     struct error *err)
{
    comparison_release(ret);
    if (compare_identity(node, record, object, ret))
        return true;

    const struct comparands comparands = {
        .kind = node->prepared.call.kind,
        .wanted = node->prepared.desired.fields,
        .concealed = node->prepared.concealed,
        .record = record,
        .observed = object->fields,
        .ignore_drift = node->prepared.lifecycle.ignore_drift,
        .passed_over = node->prepared.passed_over,
        .hash_key = json_text_at(node->task.run->state.header, "hashKey"),
        .unknowns_differ = unknowns_differ,
    };
    return target_compare(node->task.run, &node->prepared.call, object, &comparands,
                          record ? record->sent : NULL, ret, err);
}

/* Reads take in the fields that were set last time too, so that those can be put back. */
static void aim_reads(struct node_task *node, const struct record *record)
{
    slot_take(&node->prepared.managed,
              json_overlay(record ? record->sent : NULL, node->prepared.desired.fields));
    node->prepared.call.managed = node->prepared.managed;
    node->prepared.call.wanted = node->prepared.desired.fields;
    slot_take(&node->prepared.demanded, expansion_demanded_fields(node->item));
    node->prepared.call.demanded = node->prepared.demanded;
    node->prepared.call.wants_fresh = !node->task.run->is_dry;
}

static bool read_current(struct node_task *node, struct observed *observed, struct error *err)
{
    struct run *run = node->task.run;
    struct current *current = &observed->current;
    const struct record *record = current->record;
    AUTO_TARGET other = {0};
    if (!node_shares_kind_and_place(node, record) && !target_of_record(run, record, &other, err))
        return false;
    const struct call *call = other.call.driver ? &other.call : &node->prepared.call;
    current->kind = call->kind;

    current->object = TAKE(node->primed);
    if (current->object)
        return true;
    observed->is_cached =
        !run->is_dry && !node_depends_on_pending(node) &&
        session_take_cached_read(run->session, record->token, run_now(run), &current->object);
    if (observed->is_cached)
        return true;

    if (!target_read(run, call, record, &current->object, err))
        return false;
    if (run->is_dry && current->object && current->object->state == OBJECT_READY &&
        !unknown_within(node->prepared.desired.fields))
        session_cache_read(run->session, record->token, current->object, run_now(run));
    return true;
}

static bool compare_own(struct node_task *node, struct current *current, struct error *err)
{
    const struct run *run = node->task.run;
    if (current->object && current->object->state == OBJECT_DELETING) {
        if (!run->is_dry) {
            node->task.change->is_terminating = true;
            slot_copy_text(&node->task.change->id, current->object->id);
            return error_set(err, ERROR_BUSY, "%s is being deleted", current->object->id);
        }
        object_free(TAKE(current->object));
        current->is_going = true;
    }
    if (!current->object || node->prepared.lifecycle.read_only)
        return true;

    current->has_wrong_marks = target_has_wrong_marks(run, current);
    if (!observe_compare(node, current->record, current->object, node_depends_on_renewed(node),
                         &current->comparison, err))
        return false;
    bool is_to_be_made_anew = current->object->state == OBJECT_FAILED &&
                              !current->record->operation.has_created &&
                              nodes_include(run->options->allow_replace, node->item->key);
    if (is_to_be_made_anew && !current->comparison.replaces)
        add_replacing(&current->comparison, "status", NULL, NULL);
    if (!current->comparison.replaces &&
        json_object_get(run->session->to_replace, current->record->token))
        current->comparison.replaces = current->comparison.is_forced = true;
    return true;
}

bool node_has_other_name(const struct node_task *node, const json_t *key)
{
    const struct prepared *prepared = &node->prepared;
    return prepared->desired.key && !prepared->has_generated_name &&
           !json_same(prepared->desired.key, key);
}

/* A read-only node replaces nothing, so its manifest alone says which object it reads. */
static bool may_read_another(const struct node_task *node, const struct record *record)
{
    const struct lifecycle *lifecycle = &node->prepared.lifecycle;
    return lifecycle->read_only &&
           (lifecycle->adoption_fields || !node_shares_kind_and_place(node, record) ||
            node_has_other_name(node, record->key));
}

bool observe_current(struct node_task *node, struct observed *observed, struct error *err)
{
    const struct state *state = &node->task.run->state;
    struct current *current = &observed->current;
    struct record *record = state_object_of(state, node->item->key);
    current->record = record && !may_read_another(node, record) ? record : NULL;
    aim_reads(node, current->record);
    if (!current->record)
        return true;

    if (!read_current(node, observed, err))
        return false;
    /* Another node may have had it deleted meanwhile, to make way for its own object. */
    if (record->removal && record->status != RECORD_RELEASED) {
        object_free(current->object);
        *current = (struct current){0};
        observed->is_cached = false;
        return observe_current(node, observed, err);
    }
    current->is_foreign =
        record_is_foreign(record, state_holder(state), current->kind->traits, current->object);
    /* There is no taking over what is being deleted. */
    bool is_going = current->object && current->object->state == OBJECT_DELETING;
    return (current->is_foreign && !(is_going && node_takes_over(node))) ||
           compare_own(node, current, err);
}
