/* From a slot whose inputs are there to its members: forEach, the template, and each one's key. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/expand/frame.h"
#include "graph/limits.h"
#include "graph/manifest.h"

struct evaluation {
    struct scope scope;
    const struct template *template;
    struct member *member; /* whose manifest it is; may be NULL */
};

static bool evaluate_field(void *context, const struct template_field *field, json_t **ret,
                           struct error *err)
{
    const struct evaluation *evaluation = context;
    bool has_read_mask = false;
    struct scope scope = evaluation->scope;
    scope.has_read_mask = &has_read_mask;
    enum cel_outcome outcome = scope_evaluate(&scope, field, ret, err);
    if (has_read_mask || (outcome == CEL_VALUE && mask_within(*ret))) {
        json_decref(TAKE(*ret));
        error_format(err, ERROR_INVALID,
                     "it reads a value that is only shown as " SECRET_DISPLAY
                     ", so the real one is not known here");
        error_format_hint(err, "have the other stack give its Secret's name, and read that Secret "
                               "with an externalRef");
    } else if (outcome != CEL_MISSING && outcome != CEL_ERROR) {
        if (evaluation->member)
            member_note_origins(evaluation->member, field, *ret);
        return true;
    }
    field_place_error(evaluation->template, field, field->expressions[0].start, err);
    return error_wrap(err, "%s%s", *field->path == '[' ? "forEach" : "", field->path);
}

/* The elements of one dimension. Those of a secret list are secret. */
static json_t *elements_of(const json_t *list)
{
    const json_t *content = secret_content(list);
    if (!json_is_array(content))
        return json_is_array(list) ? json_share(list) : NULL;
    json_t *elements = json_array();
    for (size_t i = 0; i < json_array_size(content); i++)
        json_array_append_new(elements, secret_new(json_array_get(content, i)));
    return elements;
}

/* Appends a list for each dimension. One that is not known gets a single unknown element. */
static bool read_dimensions(struct slot *slot, json_t *lists, const struct template_field **unknown,
                            struct error *err)
{
    const struct template *for_each = &slot->node->for_each;
    struct evaluation evaluation = {{.frame = slot->frame}, for_each, NULL};
    for (size_t i = 0; i < for_each->field_count; i++) {
        const struct template_field *field = &for_each->fields[i];
        json_auto_t *value = NULL;
        if (!evaluate_field(&evaluation, field, &value, err))
            return false;
        json_t *elements = elements_of(value);
        if (unknown_source(value)) {
            AUTO_FREE char *source = text_format("${%s}", node_iterator(slot->node, i));
            elements = json_pack("[o]", unknown_new(source));
            *unknown = field;
        }
        if (!elements) {
            error_format(err, ERROR_INVALID, "forEach: %s is not a list",
                         json_string_value(field->source));
            field_place_error(for_each, field, 0, err);
            return false;
        }
        json_array_append_new(lists, elements);
    }
    return true;
}

static bool count_members(const struct slot *slot, const json_t *lists, size_t *ret,
                          struct error *err)
{
    size_t count = 1;
    for (size_t i = 0; i < json_array_size(lists); i++) {
        count *= json_array_size(json_array_get(lists, i));
        count = count > LIMIT_COLLECTION ? LIMIT_COLLECTION + 1 : count;
    }
    if (count > LIMIT_COLLECTION) {
        error_format(err, ERROR_LIMIT, "forEach goes beyond the limit of %d items",
                     LIMIT_COLLECTION);
        return error_at(err, origin_locate(slot->node->origin, "forEach"));
    }
    *ret = count;
    return expansion_spend_items(slot->frame->expansion, count ? count - 1 : 0, err);
}

static bool reads_provisional(const struct slot *slot)
{
    for (size_t i = 0; i < slot->node->need_count; i++)
        if (slot->frame->slots[slot->node->needs[i].node].is_provisional)
            return true;
    return false;
}

/* The last dimension changes fastest. */
static bool render_member(struct member *member, const json_t *lists, struct error *err)
{
    const struct slot *slot = member->slot;
    const json_t *iterators[LIMIT_DIMENSIONS] = {0};
    size_t rest = member->index;
    for (size_t i = json_array_size(lists); i--;) {
        const json_t *list = json_array_get(lists, i);
        iterators[i] = json_array_get(list, rest % json_array_size(list));
        rest /= json_array_size(list);
    }
    struct evaluation evaluation = {
        {.frame = slot->frame,
         .collection = slot->node,
         .iterators = iterators,
         .has_provisional_iterators = json_array_size(lists) && reads_provisional(slot)},
        &slot->node->body,
        member,
    };
    json_auto_t *rendered = NULL;
    return template_render(&slot->node->body,
                           &(struct renderer){evaluate_field, &evaluation, false}, &rendered,
                           err) &&
           expansion_spend_bytes(slot->frame->expansion, rendered, err) &&
           member_finish(member, rendered, err);
}

static void add_key_part(struct buffer *key, const json_t *part, bool *is_known)
{
    const char *text = unknown_source(part) ? unknown_source(part) : json_string_value(part);
    *is_known &= !unknown_source(part);
    buffer_add_text(key, text ? text : "");
}

/* Returns whether the key will stay as it is. `seen` is the set of the collection's keys. */
static bool name_member(struct member *member, const json_t *seen)
{
    const struct node *node = member->slot->node;
    AUTO_BUFFER key = {0};
    bool is_known = true;
    buffer_add_text(&key, member->slot->key);
    if (node_is_collection(node)) {
        buffer_add_char(&key, '[');
        if (node->has_namespace_per_item && !node->is_cluster_scoped) {
            add_key_part(&key, manifest_metadata(member->item.manifest, "namespace"), &is_known);
            buffer_add_char(&key, '/');
        }
        add_key_part(&key, manifest_metadata(member->item.manifest, "name"), &is_known);
        buffer_add_char(&key, ']');
    }
    if (!is_known && json_object_get(seen, buffer_text(&key))) {
        buffer_truncate(&key, key.length - 1);
        buffer_printf(&key, "#%zu]", member->index + 1);
    }
    member->item.key = member->key = buffer_take(&key);
    return is_known;
}

static enum rendering render_members(struct slot *slot, const json_t *lists, struct error *err)
{
    const struct node *node = slot->node;
    json_auto_t *seen = node_is_collection(node) ? json_object() : NULL;
    for (size_t i = 0; i < slot->member_count; i++) {
        struct member *member = &slot->members[i];
        *member = (struct member){
            .item = {.type = node->is_external ? ITEM_EXTERNAL : ITEM_OBJECT,
                     .where = origin_locate(node->origin, "")},
            .slot = slot,
            .index = i,
        };
        if (!render_member(member, lists, err))
            return RENDER_FAILED;
        if (!name_member(member, seen) && slot->frame->expansion->mode == EXPANSION_LIVE) {
            error_format(err, ERROR_BUSY, "the name in %s is not known yet", member->key);
            return RENDER_DEFERRED;
        }
        if (json_object_get(seen, member->key)) {
            error_format(err, ERROR_INVALID, "forEach gives two items the identity %s",
                         member->key);
            error_format_hint(err, "each item needs a name or namespace of its own");
            error_place(err, origin_locate(node->body.origin, "metadata.name"));
            return RENDER_FAILED;
        }
        if (seen)
            json_object_set_new(seen, member->key, json_true());
    }
    return RENDERED;
}

enum rendering slot_render(struct slot *slot, struct error *err)
{
    json_auto_t *lists = json_array();
    const struct template_field *unknown = NULL;
    size_t count;
    if (!read_dimensions(slot, lists, &unknown, err) || !count_members(slot, lists, &count, err))
        return RENDER_FAILED;

    slot->is_open_ended = unknown && count;
    if (slot->is_open_ended && slot->frame->expansion->mode == EXPANSION_LIVE) {
        error_format(err, ERROR_BUSY, "forEach %s is not known yet",
                     json_string_value(unknown->source));
        return RENDER_DEFERRED;
    }
    slot->members = memory_allocate(count ? count : 1, sizeof *slot->members);
    slot->member_count = count;
    return render_members(slot, lists, err);
}
