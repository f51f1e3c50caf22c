/* Finds objects that have no record. A list promises only identifiers and has no filter, so each
 * object in it may need a read of its own. Those are remembered, and a match is read again. */
#include "aws/cloudcontrol/operations.h"
#include "aws/driver/common.h"
#include "base/clock.h"
#include "base/placeholder.h"
#include "resource/marks.h"

#include <string.h>

enum { LIST_AGE_MS = 30 * 1000, MODEL_AGE_MS = 5 * 60 * 1000 };

/* Exactly one of the first three is set. */
struct criteria {
    const json_t *key;
    const json_t *marks;
    const json_t *selector;
    const json_t *parents; /* what the list is asked by */
};

/* NULL if the list needs what `values` lack. An unknown parent is yet to be made, and has no
 * children. */
static json_t *parents_in(const struct cc_type *type, const json_t *values, const json_t *others)
{
    const json_t *takes = json_at(type->source, "handlers.list.handlerSchema");
    json_auto_t *parents = json_object();
    const char *name;
    json_t *schema;
    json_object_foreach (json_object_get(takes, "properties"), name, schema)
        if (json_strings_have(type->fixed, name) ||
            json_strings_have(json_at(takes, "required"), name) || json_at(takes, "oneOf"))
            json_object_set(parents, name,
                            json_object_get(values, name) ?: json_object_get(others, name));
    const json_t *required = json_object_get(takes, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        name = json_string_value(json_array_get(required, i));
        if (json_object_set(parents, name,
                            json_object_get(values, name) ?: json_object_get(others, name)))
            return NULL;
    }
    bool lacks_one = json_at(takes, "oneOf") && json_is_blank(parents);
    return !type->can_list || lacks_one || unknown_within(parents) ? NULL : TAKE(parents);
}

static bool is_match(const struct cc_type *type, const json_t *model,
                     const struct criteria *criteria)
{
    if (criteria->key)
        return cc_has_key(type, model, criteria->key, criteria->parents);
    json_auto_t *tags = cc_tags_to_map(json_object_get(model, type->tags));
    if (criteria->selector)
        return aws_tags_match(tags, json_at(criteria->selector, "matchLabels"),
                              json_at(criteria->selector, "matchExpressions"));
    json_auto_t *marks = cc_take_marks(tags);
    return aws_tags_match(marks, criteria->marks, NULL);
}

static bool is_enough(const struct cc_type *type, const json_t *model,
                      const struct criteria *criteria)
{
    if (!criteria->key)
        return json_object_get(model, type->tags);
    const char *part;
    json_t *value;
    json_object_foreach ((json_t *)criteria->key, part, value)
        if (!json_at(model, part) && !json_object_get(criteria->parents, part))
            return false;
    return true;
}

struct reading {
    const struct call *call;
    const char *identifier;
    const char *label;
};

static bool read_model(void *context, const char *key, struct error *err)
{
    const struct reading *reading = context;
    int64_t asked_at = clock_steady_ms();
    json_auto_t *model = NULL;
    if (!cc_get_model(reading->call, reading->identifier, &model, err))
        return false;
    cc_remember(reading->call, reading->label, model ?: json_null(), asked_at);
    return true;
}

/* Gives a JSON null if it is gone. */
static bool recall_model(const struct call *call, const char *identifier, int64_t age_ms,
                         json_t **ret, struct error *err)
{
    AUTO_FREE char *label = text_format("%s %s", cc_type_of(call)->name, identifier);
    AUTO_FREE char *place = json_canonical(call->place);
    AUTO_FREE char *key = text_format("%s %s", place, label);
    struct reading reading = {call, identifier, label};
    int64_t oldest = clock_steady_ms() - age_ms;
    while (!(*ret = cc_recall(call, label, clock_steady_ms() - oldest)))
        if (!single_flight_do(&cc_driver_of(call)->flights, key, read_model, &reading, NULL, err))
            return false;
    return true;
}

/* A list may have what cannot be read, or what the caller may not. */
static bool pass_over(struct object_list *ret, const struct error *err)
{
    bool passes = err->kind == ERROR_DENIED || text_equal(err->code, "InvalidRequestException");
    ret->unreadable += passes;
    return passes;
}

static bool consider(const struct call *call, const json_t *entry, const struct criteria *criteria,
                     struct object_list *ret, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    const char *identifier = json_text_at(entry, "Identifier");
    json_auto_t *model = json_loads(json_text_at(entry, "Properties") ?: "{}", 0, NULL);
    if (!identifier)
        return true;
    /* One that was being made when it was last read may have had no tags yet. */
    int64_t age_ms = json_object_get(criteria->marks, MARK_TOKEN) ? 0 : MODEL_AGE_MS;
    if (!is_enough(type, model, criteria)) {
        json_decref(TAKE(model));
        if (!recall_model(call, identifier, age_ms, &model, err))
            return pass_over(ret, err);
    }
    if (json_is_null(model) || !is_match(type, model, criteria))
        return true;

    CLEANUP(object_free_at) struct object *object = NULL;
    if (!cc_read_identified(call, identifier, &object, err))
        return false;
    if (object && is_match(type, object->memo, criteria))
        *APPEND(ret->items, ret->count) = TAKE(object);
    return true;
}

static bool search(const struct call *call, struct criteria criteria, struct object_list *ret,
                   struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *parents = parents_in(type, criteria.key, json_at(call->managed, "spec"));
    if (!parents || (!criteria.key && !type->tags))
        return true;
    criteria.parents = parents;
    AUTO_FREE char *model = json_is_blank(parents) ? NULL : json_canonical(parents);
    json_auto_t *entries = NULL;
    if (!cc_list_shared(call, "ListResources",
                        json_pack("{ss, ss*}", "TypeName", type->name, "ResourceModel", model),
                        "ResourceDescriptions", call->wants_fresh ? 0 : LIST_AGE_MS, &entries, err))
        return model && text_equal(err->code, "ResourceNotFoundException");
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!consider(call, json_array_get(entries, i), &criteria, ret, err))
            return false;
    return true;
}

static bool find_by_identity(const struct call *call, const json_t *identity,
                             struct object_list *ret, struct error *err)
{
    struct object *object = NULL;
    if (!cc_read(call, identity, &object, err))
        return false;
    if (object)
        *APPEND(ret->items, ret->count) = object;
    return true;
}

static bool find_by_key(const struct call *call, const json_t *key, struct object_list *ret,
                        struct error *err)
{
    json_auto_t *identity = cc_identity_in(cc_type_of(call), key);
    return identity ? find_by_identity(call, identity, ret, err)
                    : search(call, (struct criteria){.key = key}, ret, err);
}

static const char *last_part(const char *text, char separator)
{
    const char *last = strrchr(text, separator);
    return last ? last + 1 : text;
}

/* What Ref gives may be only a part of the identifier. The manifest then has the rest. */
static json_t *values_of_ref(const struct call *call, const char *ref)
{
    const struct cc_type *type = cc_type_of(call);
    json_t *whole = type->override->ref ? NULL : cc_identity_parse(type, ref);
    if (whole)
        return whole;
    json_t *values = json_copy(json_at(call->wanted, "spec")) ?: json_object();
    if (type->override->ref)
        json_object_set_new(values, last_part(type->override->ref, ' '),
                            json_string(last_part(ref, '|')));
    return values;
}

static bool find_as_told(const struct call *call, const json_t *given, struct object_list *ret,
                         struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    const char *ref = json_text_at(given, "ref");
    json_auto_t *values = ref ? values_of_ref(call, ref) : json_share(given);
    json_auto_t *identity = cc_identity_in(type, values);
    json_auto_t *key = cc_key_of(type, values);
    if (identity || key)
        return find_by_key(call, identity ?: key, ret, err);
    AUTO_FREE char *needed = json_strings_join(type->identifier, " and ");
    return error_set(err, ERROR_INVALID, "the adoption-fields of an %s must give %s", type->name,
                     needed);
}

static bool borrow_marks(const struct call *call, struct object *object, struct error *err)
{
    const char *parent = cc_type_of(call)->override->parent;
    if (!parent)
        return true;
    AUTO_FREE char *property = text_copy_part(parent, strcspn(parent, "="));
    const char *identifier = json_text_at(object->memo, property);
    const struct cc_type *type = cc_type_named(last_part(parent, '='));
    if (!identifier || !type)
        return true;
    const struct call other = {call->driver, &type->kind, .place = call->place};
    CLEANUP(object_free_at) struct object *owner = NULL;
    if (!cc_read_identified(&other, identifier, &owner, err))
        return err->kind == ERROR_DENIED || err->kind == ERROR_INVALID;
    object->marks = owner ? TAKE(owner->marks) : NULL;
    return true;
}

bool cc_find(const struct call *call, const struct query *query, struct object_list *ret,
             struct error *err)
{
    if (query->marks)
        return search(call, (struct criteria){.marks = query->marks}, ret, err);
    size_t first = ret->count;
    if (query->key ? !find_by_key(call, query->key, ret, err)
                   : !find_as_told(call, query->adoption_fields, ret, err))
        return false;
    for (size_t i = first; !cc_type_of(call)->tags && i < ret->count; i++)
        if (!borrow_marks(call, ret->items[i], err))
            return false;
    return true;
}

/* By identifier, else by name, else by the tag Name. */
static bool find_by_name(const struct call *call, const char *name, struct object_list *ret,
                         struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    json_auto_t *identity = cc_identity_parse(type, name);
    if (identity && !find_by_identity(call, identity, ret, err) && err->kind != ERROR_INVALID)
        return false;
    if (ret->count || type->is_named_by_client)
        return true;
    json_auto_t *named = type->name_property ? json_pack("{ss}", type->name_property, name) : NULL;
    json_auto_t *key = cc_key_of(type, named);
    json_auto_t *selector = json_pack("{s{ss}}", "matchLabels", "Name", name);
    return search(call,
                  key ? (struct criteria){.key = key} : (struct criteria){.selector = selector},
                  ret, err);
}

bool cc_look_up(const struct call *call, const json_t *reference, json_t **ret,
                struct object_list *named, struct error *err)
{
    const struct cc_type *type = cc_type_of(call);
    const char *name = json_text_at(reference, "metadata.name");
    json_auto_t *parents = parents_in(type, NULL, NULL);
    if (!name && !(type->tags && parents))
        return error_set(err, ERROR_INVALID, "an %s cannot be selected by its tags", type->name);
    AUTO_OBJECTS found = {0};
    json_auto_t *selector = json_share(json_at(reference, "metadata.selector")) ?: json_object();
    return (name ? find_by_name(call, name, &found, err)
                 : search(call, (struct criteria){.selector = selector}, &found, err)) &&
           aws_present_found(call, reference, &found, ret, named, err);
}
