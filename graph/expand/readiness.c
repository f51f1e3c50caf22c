/* When an object has become what its dependents need. */
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "graph/expand/frame.h"
#include "graph/manifest.h"

enum { SHOWN_VALUE_LIMIT = 80, SHOWN_FIELD_LIMIT = 3 };

/* What the condition reads of the object, as "web.status.replicas is 0". */
static void describe_values(struct buffer *out, const struct scope *scope,
                            const struct template_field *condition)
{
    json_auto_t *seen = json_array();
    struct reference_cursor cursor = {.field = condition};
    for (const struct cel_reference *reference; (reference = reference_next(&cursor));) {
        bool is_own = text_equal(reference->name, "each") ||
                      text_equal(reference->name, scope->trial->node->id);
        if (!is_own || !*reference->path || json_strings_have(seen, reference->path) ||
            json_array_size(seen) == SHOWN_FIELD_LIMIT)
            continue;
        json_auto_t *shown = placeholder_display(scope->each);
        const json_t *value = json_at(shown, reference->path);
        AUTO_FREE char *whole = value ? json_canonical(value) : text_copy("not set");
        char text[SHOWN_VALUE_LIMIT];
        text_copy_into(text, sizeof(text), whole);
        buffer_printf(out, "%s %s is %s%s", out->length ? "," : ", but", reference->path, text,
                      text_equal(text, whole) ? "" : "...");
        json_strings_add(seen, reference->path);
    }
}

static bool holds(const struct scope *scope, struct error *err)
{
    const struct template *conditions = &scope->trial->node->ready_when;
    const struct template_field *culprit = NULL;
    enum verdict verdict = scope_judge(scope, conditions, &culprit, err);
    if (verdict == VERDICT_TRUE || verdict == VERDICT_UNKNOWN)
        return true;
    if (verdict != VERDICT_ERROR) {
        AUTO_BUFFER values = {0};
        describe_values(&values, scope, culprit);
        return error_set(err, ERROR_BUSY, "readyWhen %s%s", json_string_value(culprit->source),
                         buffer_text(&values));
    }
    field_place_error(conditions, culprit, 0, err);
    return error_wrap(err, "readyWhen");
}

bool member_is_ready(const struct member *member, const json_t *view, struct error *err)
{
    const struct slot *slot = member->slot;
    struct scope scope = {.frame = slot->frame, .trial = slot, .trial_value = view, .each = view};
    if (!slot->node->has_selector)
        return holds(&scope, err);
    for (size_t i = 0; i < json_array_size(view); i++) {
        scope.each = json_array_get(view, i);
        if (!holds(&scope, err))
            return false;
    }
    return true;
}

/* What the member's slot would be worth with this view, as far as its other members are known. */
static json_t *trial_value(const struct member *member, const json_t *view)
{
    const struct slot *slot = member->slot;
    if (!view || !node_is_collection(slot->node))
        return json_share(view);
    if (slot->unsettled_count > 1)
        return NULL;
    json_t *views = json_array();
    for (size_t i = 0; i < slot->member_count; i++)
        json_array_append_new(views, json_share(i == member->index ? view : slot->members[i].view));
    return views;
}

/* A nested stack is no item, so nobody would look at it again: its readyWhen has to hold back the
 * object that it hangs on. A NULL view is one that is not known. */
static bool satisfies_owners(const struct member *member, const json_t *view, struct error *err)
{
    const struct frame *frame = member->slot->frame;
    bool has_conditions = false;
    for (const struct member *owner = frame->owner; owner; owner = owner->slot->frame->owner)
        has_conditions |= owner->slot->node->ready_when.field_count > 0;
    if (!has_conditions)
        return true;

    json_auto_t *value = trial_value(member, view);
    json_auto_t *outer = frame_view(
        (struct scope){.frame = frame, .trial = member->slot, .trial_value = value}, NULL);
    if (!member_is_ready(frame->owner, outer, err))
        return error_wrap(err, "%s", frame->owner->key);
    return satisfies_owners(frame->owner, outer, err);
}

bool expansion_is_ready(struct expansion *expansion, const struct item *item, const json_t *view,
                        struct error *err)
{
    const struct member *member = (const struct member *)item;
    json_auto_t *guarded = view_guarded(member, view);
    if (!member_is_ready(member, guarded, err))
        return false;
    struct error regardless;
    return satisfies_owners(member, guarded, err) || !satisfies_owners(member, NULL, &regardless);
}

static bool is_demanded(const struct frame *frame, const struct demand *demand);

/* An output is soft, unless a node of the stack around reads it. */
static bool is_output_demanded(const struct frame *frame, const struct template_field *output)
{
    if (!frame->owner)
        return false;
    const struct slot *slot = frame->owner->slot;
    AUTO_FREE char *path = text_format("status.%s", output->path);
    for (size_t i = 0; i < slot->node->demand_count; i++)
        if (path_is_within(slot->node->demands[i].path, path) &&
            is_demanded(slot->frame, &slot->node->demands[i]))
            return true;
    return false;
}

static bool is_demanded(const struct frame *frame, const struct demand *demand)
{
    return demand->reader ? frame->slots[demand->reader->index].state == SLOT_WAITING
                          : is_output_demanded(frame, demand->field);
}

const char *expansion_missing_field(struct expansion *expansion, const struct item *item,
                                    const json_t *view)
{
    const struct slot *slot = ((const struct member *)item)->slot;
    const struct node *node = slot->node;
    if (node_is_collection(node) || node->has_selector)
        return NULL;
    expansion_run(expansion);

    for (size_t i = 0; i < node->demand_count; i++) {
        const struct demand *demand = &node->demands[i];
        if (json_at(view, demand->path) || !is_demanded(slot->frame, demand))
            continue;
        /* The expression may have a way round it, such as the other arm of a conditional. */
        struct scope scope = {
            .frame = slot->frame, .collection = demand->reader, .trial = slot, .trial_value = view};
        json_auto_t *value = NULL;
        struct error err;
        enum cel_outcome outcome = scope_evaluate(&scope, demand->field, &value, &err);
        if (outcome == CEL_MISSING || outcome == CEL_UNKNOWN)
            return demand->path;
    }
    return NULL;
}

json_t *expansion_demanded_fields(const struct item *item)
{
    const struct node *node = ((const struct member *)item)->slot->node;
    json_t *paths = json_array();
    for (size_t i = 0; i < node->demand_count; i++)
        json_strings_add(paths, node->demands[i].path);
    return paths;
}

json_t *view_guarded(const struct member *member, const json_t *view)
{
    const struct node *node = member->slot->node;
    /* By the node's kind, as the items of a list need not say theirs. */
    if (!text_equal(node->kind, "Secret") || !api_is_in_group(node->api_version, ""))
        return json_share(view);
    if (!json_is_array(view))
        return secret_object_wrap(view);
    json_t *views = json_array();
    for (size_t i = 0; i < json_array_size(view); i++)
        json_array_append_new(views, secret_object_wrap(json_array_get(view, i)));
    return views;
}
