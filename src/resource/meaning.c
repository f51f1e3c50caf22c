#include "resource/meaning.h"

#include "base/json.h"
#include "base/text.h"
#include "resource/equivalence.h"

#include <string.h>
#include <strings.h>

/* Travels with a field's traits, and is none of them. */
enum { TOLERATES_GAPS = 1 << 30 };

/* How two values are to be compared. Inside a JSON document there is no `kind`. */
struct rules {
    const struct kind *kind;
    const char *path;
    unsigned traits;
};

static bool is_met(const struct rules *rules, const json_t *want, const json_t *have);

unsigned meaning_traits(const struct field *field, unsigned parent_traits)
{
    const unsigned inherited = FIELD_FIXED | FIELD_WRITE_ONLY | FIELD_SET_LATER | FIELD_SECRET |
                               FIELD_EXACT | FIELD_DISRUPTIVE | FIELD_LATE | FIELD_ANY_CASE |
                               FIELD_CREATE_ONLY | FIELD_LOOSE | FIELD_EMPTY_IS_SET |
                               TOLERATES_GAPS;
    unsigned of_entries = parent_traits & FIELD_MAP ? FIELD_JSON : 0;
    return (field ? field->traits : 0) | (parent_traits & (inherited | of_entries));
}

static char *scalar_text(const json_t *value)
{
    return json_is_string(value) ? text_copy(json_string_value(value)) : json_canonical(value);
}

static bool is_container(const json_t *value)
{
    return json_is_object(value) || json_is_array(value);
}

/* Services leave out what is false or empty. */
static bool is_nothing(const json_t *value)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (!is_nothing(member))
            return false;
    return json_is_object(value) || json_is_blank(value) || json_is_false(value);
}

static bool scalar_is_met(unsigned traits, const json_t *want, const json_t *have)
{
    if (json_same(want, have))
        return true;
    if (is_container(have))
        return false;

    AUTO_FREE char *wanted = scalar_text(want);
    AUTO_FREE char *had = scalar_text(have);
    if ((traits & FIELD_VERSION) && text_starts_with(had, wanted) && had[strlen(wanted)] == '.')
        return true;
    if (traits & FIELD_LOOSE)
        return texts_are_equivalent(wanted, had);
    return (traits & FIELD_ANY_CASE ? strcasecmp : strcmp)(wanted, had) == 0;
}

static bool member_is_met(const struct rules *rules, const char *key, const json_t *want,
                          const json_t *have)
{
    if (!rules->kind)
        return is_met(rules, want, have);

    AUTO_BUFFER path = {0};
    buffer_add_text(&path, rules->path);
    path_add_key(&path, key);
    const struct field *field = kind_field(rules->kind, path.data);
    unsigned traits = meaning_traits(field, rules->traits);
    if (field && (field->traits & (FIELD_WRITE_ONLY | FIELD_CREATE_ONLY)))
        return true;

    if ((traits & FIELD_EMPTY_IS_SET) && json_is_object(want) && json_is_blank(want))
        return have || (traits & TOLERATES_GAPS);
    bool is_unset = json_is_blank(want) && !json_is_array(want);
    if (is_unset && !(traits & FIELD_EXACT))
        return true;
    json_auto_t *fallback = is_unset && field && field->default_json
                                ? json_loads(field->default_json, JSON_DECODE_ANY, NULL)
                                : NULL;
    if (fallback && json_is_blank(have))
        return true;
    return meaning_is_met(rules->kind, path.data, traits, fallback ? fallback : want, have);
}

static bool object_is_met(const struct rules *rules, const json_t *want, const json_t *have)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)want, key, member)
        if (!member_is_met(rules, key, member, json_object_get(have, key)))
            return false;
    if (!(rules->traits & FIELD_EXACT))
        return true;

    json_object_foreach ((json_t *)have, key, member)
        if (!json_object_get(want, key) && !member_is_met(rules, key, NULL, member))
            return false;
    return true;
}

/* Pairs the elements of two sets. One wanted element may be met by several, so a greedy choice
 * could miss a pairing that exists; this looks for an augmenting path instead. */
struct pairing {
    const struct rules *rules;
    const json_t *want;
    const json_t *have;
    size_t count;
    size_t *partner; /* for each of `have`: 1 + the index in `want`, or 0 */
    bool *is_tried;
};

static bool pair_element(struct pairing *pairing, size_t wanted)
{
    for (size_t step = 0; step < pairing->count; step++) {
        size_t had = (wanted + step) % pairing->count;
        if (pairing->is_tried[had] || !is_met(pairing->rules, json_array_get(pairing->want, wanted),
                                              json_array_get(pairing->have, had)))
            continue;
        pairing->is_tried[had] = true;
        if (!pairing->partner[had] || pair_element(pairing, pairing->partner[had] - 1)) {
            pairing->partner[had] = wanted + 1;
            return true;
        }
    }
    return false;
}

static bool list_is_met(const struct rules *rules, const json_t *want, const json_t *have)
{
    size_t count = json_array_size(want);
    if (count != json_array_size(have))
        return false;

    AUTO_FREE size_t *partner = memory_allocate(count, sizeof *partner);
    AUTO_FREE bool *is_tried = memory_allocate(count, sizeof *is_tried);
    struct pairing pairing = {rules, want, have, count, partner, is_tried};
    for (size_t i = 0; i < count; i++) {
        memset(is_tried, 0, count * sizeof *is_tried);
        bool is_paired = rules->traits & FIELD_ORDERED
                             ? is_met(rules, json_array_get(want, i), json_array_get(have, i))
                             : pair_element(&pairing, i);
        if (!is_paired)
            return false;
    }
    return true;
}

static bool document_is_met(const struct rules *rules, const json_t *want, const json_t *have)
{
    json_auto_t *wanted = json_loads(json_string_value(want), JSON_DECODE_ANY, NULL);
    json_auto_t *had = json_is_string(have)
                           ? json_loads(json_string_value(have), JSON_DECODE_ANY, NULL)
                           : json_share(have);
    if (!wanted || !had)
        return json_same(want, have);
    return is_met(&(struct rules){.traits = FIELD_EXACT | (rules->traits & FIELD_ORDERED)}, wanted,
                  had);
}

/* A document may be written as text or as an object, and come back as the other. */
static json_t *document_in(const json_t *text)
{
    return json_is_string(text) ? json_loads(json_string_value(text), 0, NULL) : NULL;
}

static bool is_met(const struct rules *rules, const json_t *want, const json_t *have)
{
    bool is_in_document = !rules->kind;
    bool is_loose = rules->traits & FIELD_LOOSE;
    json_auto_t *wanted_document = is_loose ? document_in(want) : NULL;
    json_auto_t *had_document = is_loose ? document_in(have) : NULL;
    if (wanted_document || had_document)
        return is_met(rules, wanted_document ?: want, had_document ?: have);
    if (is_in_document && (!want || !have))
        return false;
    /* Policy languages let a list of one be written as its element, and services rewrite it. */
    if ((is_in_document || is_loose) && json_array_size(want) == 1 && !json_is_array(have))
        return is_met(rules, json_array_get(want, 0), have);
    if ((is_in_document || is_loose) && json_array_size(have) == 1 && !json_is_array(want))
        return is_met(rules, want, json_array_get(have, 0));

    if (json_is_object(want))
        return (json_is_object(have) || json_is_blank(have)) && object_is_met(rules, want, have);
    if (!is_in_document && (json_is_blank(want) || json_is_blank(have)))
        return is_nothing(want) && is_nothing(have);
    if (json_is_array(want))
        return json_is_array(have) && list_is_met(rules, want, have);
    if ((rules->traits & FIELD_JSON) && json_is_string(want))
        return document_is_met(rules, want, have);
    return scalar_is_met(rules->traits, want, have);
}

bool meaning_is_met(const struct kind *kind, const char *path, unsigned traits, const json_t *want,
                    const json_t *have)
{
    const struct field *field = kind_field(kind, path);
    if ((traits & TOLERATES_GAPS) && json_is_blank(have))
        return true;
    if (field && field->is_met && want && !json_is_null(want))
        return field->is_met(want, have);
    return is_met(&(struct rules){kind, path, traits}, want, have);
}

bool meaning_is_met_but_for_gaps(const struct kind *kind, const char *path, unsigned traits,
                                 const json_t *want, const json_t *have)
{
    return meaning_is_met(kind, path, traits | TOLERATES_GAPS, want, have);
}

bool meaning_is_ahead(const json_t *want, const json_t *have)
{
    if (json_is_blank(want) || json_is_blank(have) || is_container(want) || is_container(have))
        return false;
    AUTO_FREE char *wanted = scalar_text(want);
    AUTO_FREE char *had = scalar_text(have);
    return strverscmp(had, wanted) > 0;
}
