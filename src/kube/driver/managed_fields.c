/* A set of fields is a tree whose keys are "f:NAME" for a member, "k:{KEYS}" or "v:VALUE" for an
 * element of a list, and "." for the value itself. */
#include "kube/driver/managed_fields.h"

#include "base/json.h"
#include "base/text.h"
#include "kube/client.h"
#include "kube/metadata.h"

#include <string.h>

static bool is_applied(const json_t *want, const json_t *live, const json_t *owned);

static json_t *applied_by(const json_t *live, const char *manager)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(live, "metadata.managedFields"), index, entry)
        if (text_equal(json_text_at(entry, "manager"), manager) &&
            text_equal(json_text_at(entry, "operation"), "Apply") && !json_at(entry, "subresource"))
            return entry;
    return NULL;
}

static size_t owned_count(const json_t *owned)
{
    return json_object_size(owned) - (json_object_get(owned, ".") ? 1 : 0);
}

/* Built-in kinds do not store these. */
static bool is_zero(const json_t *value)
{
    return json_is_blank(value) || json_is_false(value) ||
           (json_is_integer(value) && json_integer_value(value) == 0);
}

static bool are_members_applied(const json_t *want, const json_t *live, const json_t *owned)
{
    AUTO_BUFFER name = {0};
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)want, key, member) {
        buffer_truncate(&name, 0);
        buffer_printf(&name, "f:%s", key);
        const json_t *its_set = json_object_get(owned, name.data);
        if (!its_set || !is_applied(member, json_object_get(live, key), its_set))
            return false;
    }
    return json_object_size(want) == owned_count(owned);
}

static bool has_keys(const json_t *element, const json_t *keys)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)keys, key, value)
        if (!json_same(value, json_object_get(element, key)))
            return false;
    return json_is_object(keys);
}

static const json_t *set_of_element(const json_t *owned, const json_t *element)
{
    const char *name;
    json_t *its_set;
    json_object_foreach ((json_t *)owned, name, its_set) {
        if (strlen(name) < 2)
            continue;
        json_auto_t *key = json_loads(name + 2, JSON_DECODE_ANY, NULL);
        if (name[0] == 'k' ? has_keys(element, key) : json_same(element, key))
            return its_set;
    }
    return NULL;
}

/* Others' elements may lie between ours, but ours must be in order. */
static bool are_elements_applied(const json_t *want, const json_t *live, const json_t *owned)
{
    size_t matched = 0;
    size_t index;
    json_t *element;
    json_array_foreach (live, index, element) {
        const json_t *its_set = set_of_element(owned, element);
        if (its_set && !is_applied(json_array_get(want, matched++), element, its_set))
            return false;
    }
    return matched == json_array_size(want) && matched == owned_count(owned);
}

static bool is_applied(const json_t *want, const json_t *live, const json_t *owned)
{
    if (!owned_count(owned))
        return json_same(want, live) || (!live && is_zero(want));
    if (json_is_array(want))
        return are_elements_applied(want, live, owned);
    return json_is_object(want) && are_members_applied(want, live, owned);
}

/* Takes out of `owned` the labels or annotations that we add to those that are wanted. */
static void drop_bookkeeping(json_t *owned, const char *map, const json_t *fields,
                             const json_t *live)
{
    const json_t *wanted = json_object_get(json_at(fields, "metadata"), map + 2);
    const json_t *present = json_object_get(json_at(live, "metadata"), map + 2);
    json_t *metadata = json_object_get(owned, "f:metadata");
    json_t *members = json_object_get(metadata, map);
    const char *name;
    json_t *its_set;
    void *next;
    json_object_foreach_safe (members, next, name, its_set)
        if (text_starts_with(name, "f:") &&
            kube_is_bookkeeping(name + 2, json_object_get(present, name + 2)) &&
            !json_object_get(wanted, name + 2))
            json_object_del(members, name);
    if (!owned_count(members))
        json_object_del(metadata, map);
    if (!owned_count(metadata))
        json_object_del(owned, "f:metadata");
}

bool managed_fields_prove_applied(const json_t *live, const char *manager, const json_t *fields)
{
    const json_t *entry = applied_by(live, manager);
    if (!entry || !json_equal(json_at(entry, "apiVersion"), json_at(fields, "apiVersion")))
        return false;
    json_auto_t *owned = json_copy(json_object_get(entry, "fieldsV1"));
    json_put(owned, "f:metadata", json_deep_copy(json_object_get(owned, "f:metadata")));
    drop_bookkeeping(owned, "f:labels", fields, live);
    drop_bookkeeping(owned, "f:annotations", fields, live);

    /* Nobody owns what says which object it is. */
    static const char *const unowned[] = {"apiVersion", "kind", "metadata.name",
                                          "metadata.namespace"};
    json_auto_t *want = kube_copy(fields);
    for (size_t i = 0; i < COUNT_OF(unowned); i++)
        json_put(want, unowned[i], NULL);
    if (json_is_blank(json_object_get(want, "metadata")))
        json_object_del(want, "metadata");
    return are_members_applied(want, live, owned);
}

bool managed_fields_have_owner(const json_t *live, const char *manager, const json_t *uid)
{
    json_auto_t *owner = json_pack("{s:O?}", "uid", uid);
    const json_t *entry = applied_by(live, manager);
    return set_of_element(json_at(entry, "fieldsV1.f:metadata.f:ownerReferences"), owner) != NULL;
}

json_t *managed_fields_taken_over(const json_t *live, const char *manager)
{
    bool is_kro = text_equal(manager, KRO_FIELD_MANAGER);
    const json_t *theirs = applied_by(live, is_kro ? KUBE_FIELD_MANAGER : KRO_FIELD_MANAGER);
    const json_t *ours = applied_by(live, manager);
    if (!theirs)
        return NULL;
    json_t *joined = ours ? json_overlay(theirs, ours) : json_copy((json_t *)theirs);
    json_object_set_new(joined, "manager", json_string(manager));

    json_t *entries = json_pack("[o]", joined);
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(live, "metadata.managedFields"), index, entry)
        if (entry != theirs && entry != ours)
            json_array_append(entries, entry);
    return entries;
}

static char *owned_path_of(const char *path)
{
    AUTO_BUFFER owned = {0};
    buffer_add_text(&owned, "fieldsV1");
    AUTO_FREE char *members = text_copy(path);
    for (char *rest = members, *member; (member = strsep(&rest, "."));) {
        AUTO_FREE char *key = text_format("f:%s", member);
        path_add_key(&owned, key);
    }
    return buffer_take(&owned);
}

json_t *managed_fields_claiming(const json_t *live, const char *manager, const json_t *paths)
{
    const json_t *ours = applied_by(live, manager);
    json_t *entries = json_array();
    json_t *claim =
        ours ? json_deep_copy(ours)
             : json_pack("{ss, ss, sO, ss}", "manager", manager, "operation", "Apply", "apiVersion",
                         json_at(live, "apiVersion"), "fieldsType", "FieldsV1");
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(live, "metadata.managedFields"), index, entry)
        if (entry != ours)
            json_array_append_new(entries, json_deep_copy(entry));
    for (size_t i = 0; i < json_array_size(paths); i++) {
        AUTO_FREE char *owned = owned_path_of(json_string_value(json_array_get(paths, i)));
        json_array_foreach (entries, index, entry)
            if (json_at(entry, owned))
                json_put(entry, owned, NULL);
        json_put(claim, owned, json_object());
    }
    json_array_append_new(entries, claim);
    return entries;
}
