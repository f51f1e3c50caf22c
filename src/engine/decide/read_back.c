#include "engine/decide/read_back.h"

#include "base/json.h"
#include "base/slot.h"
#include "engine/state/conceal.h"

/* One value with the members of all the elements. */
static json_t *merge_elements(const json_t *list)
{
    json_t *merged = json_is_array(list) ? NULL : json_share(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        slot_take(&merged, json_overlay(merged, json_array_get(list, i)));
    return merged;
}

static json_t *project(const json_t *want, const json_t *have)
{
    json_auto_t *outline = merge_elements(want);
    if (json_is_array(have)) {
        json_auto_t *texts = json_array();
        for (size_t i = 0; i < json_array_size(have); i++) {
            json_auto_t *element = project(outline, json_array_get(have, i));
            AUTO_FREE char *text = json_canonical(element);
            json_array_append_new(texts, json_string(text));
        }
        return json_strings_sorted(texts);
    }
    if (!json_is_object(have))
        return json_share(have) ?: json_null();

    /* If it has none of the wanted members, the service has given it another shape altogether. */
    json_auto_t *wanted = json_object();
    json_auto_t *others = json_object();
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)have, key, member)
        json_object_set_new(json_object_get(outline, key) ? wanted : others, key,
                            project(json_object_get(outline, key), member));
    return json_is_blank(wanted) ? TAKE(others) : TAKE(wanted);
}

json_t *read_back_entry(const json_t *want, const json_t *have, const char *hash_key)
{
    json_auto_t *both = json_pack("[O?, o]", want, project(want, have));
    return json_pack("{so}", "readBack", conceal_hash(both, hash_key));
}
