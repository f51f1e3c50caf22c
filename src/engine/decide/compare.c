#include "engine/decide/compare.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "engine/decide/read_back.h"
#include "engine/state/conceal.h"
#include "resource/meaning.h"

#include <string.h>

/* Where a comparison has got to. */
struct cursor {
    const struct comparands *given;
    struct comparison *result;
    struct buffer path;
};

/* The values at the cursor's path. */
struct values {
    const json_t *want;
    const json_t *concealed;
    const json_t *sent;
    const json_t *have;
    unsigned traits;
    bool is_map_entry;
};

static void compare_values(struct cursor *cursor, const struct values *values);

void comparison_add(struct comparison *comparison, struct difference difference)
{
    difference.path = text_copy(difference.path);
    json_incref(difference.from);
    json_incref(difference.to);
    *APPEND(comparison->differences, comparison->count) = difference;
    comparison->replaces |= difference.replaces;
}

static void add_note(struct cursor *cursor, const char *note)
{
    if (!cursor->result->notes)
        cursor->result->notes = json_array();
    json_array_append_new(cursor->result->notes,
                          json_pack("{s:s, s:s}", "path", cursor->path.data, "note", note));
}

static void override(struct cursor *cursor, const json_t *value)
{
    if (!cursor->result->overrides)
        cursor->result->overrides = json_object();
    json_object_set_new(cursor->result->overrides, cursor->path.data,
                        value ? json_share(value) : json_null());
}

static void add_difference(struct cursor *cursor, const struct values *values,
                           struct difference flags)
{
    flags.path = cursor->path.data;
    flags.from = (json_t *)values->have;
    flags.to = (json_t *)values->want;
    flags.traits = values->traits;
    comparison_add(cursor->result, flags);
}

static bool has_trait_below(const struct cursor *cursor, unsigned trait)
{
    const struct kind *kind = cursor->given->kind;
    for (size_t i = 0; i < kind->field_count; i++)
        if ((kind->fields[i].traits & trait) &&
            path_is_within(kind->fields[i].path, cursor->path.data))
            return true;
    return false;
}

static bool is_met(const struct cursor *cursor, const struct values *values, const json_t *want,
                   const json_t *have)
{
    if (values->is_map_entry && (json_is_null(want) || !have))
        return json_is_null(want) && !have;
    return meaning_is_met(cursor->given->kind, cursor->path.data, values->traits, want, have);
}

static bool is_unconfirmed(const struct cursor *cursor)
{
    const struct record *record = cursor->given->record;
    return record && paths_overlap(record->unconfirmed, cursor->path.data);
}

static bool is_pending(const struct cursor *cursor)
{
    const struct record *record = cursor->given->record;
    return record && paths_overlap(record->pending, cursor->path.data);
}

static bool was_ever_sent(const struct cursor *cursor)
{
    return cursor->given->record && cursor->given->record->sent;
}

static bool rewrites_values(const struct cursor *cursor)
{
    return cursor->given->kind->traits & KIND_REWRITES_VALUES;
}

/* Whether it is the first read since the service said that it has written this field. */
static bool is_read_back(const struct cursor *cursor)
{
    const struct record *record = cursor->given->record;
    return record && paths_overlap(record->read_back, cursor->path.data);
}

/* Whether an edit took a member from inside a list, or changed one that reads do not show. What is
 * there then meets the old value as well as the new, so only the record can tell. */
static bool is_hidden_edit(const struct cursor *cursor, const struct values *values)
{
    bool is_container = json_is_array(values->want) || json_is_object(values->want);
    if (rewrites_values(cursor) && was_ever_sent(cursor) && !(values->traits & FIELD_FIXED))
        return is_container || !values->have || is_unconfirmed(cursor);
    if (!is_container || !values->sent)
        return false;
    bool has_write_only = has_trait_below(cursor, FIELD_WRITE_ONLY);
    if ((values->traits & FIELD_FIXED) && !has_write_only)
        return false;
    if (has_write_only || is_unconfirmed(cursor))
        return true;
    return !is_met(cursor, values, values->sent, values->want) &&
           is_met(cursor, values, values->sent, values->have);
}

static json_int_t count_values(const json_t *value)
{
    json_int_t count = !json_is_blank(value) && !json_is_array(value) && !json_is_object(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        count += count_values(json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        count += count_values(member);
    return count;
}

json_t *unverified_entry(const json_t *concealed, const json_t *observed)
{
    return json_pack("{s:O?, s:I}", "sent", concealed, "valuesRead", count_values(observed));
}

static bool is_gap(const struct cursor *cursor, const struct values *values)
{
    return meaning_is_met_but_for_gaps(cursor->given->kind, cursor->path.data, values->traits,
                                       values->want, values->have);
}

static bool is_unverified(const struct cursor *cursor, const struct values *values)
{
    const struct record *record = cursor->given->record;
    const json_t *accepted = record ? json_object_get(record->unverified, cursor->path.data) : NULL;
    json_auto_t *entry = accepted ? unverified_entry(values->concealed, values->have) : NULL;
    return accepted && json_same(accepted, entry) && is_gap(cursor, values);
}

/* Notes a value that is the service's own form of what is wanted, and tells whether this is one. */
static bool accept_rewritten(struct cursor *cursor, const struct values *values, bool is_edit)
{
    if (!rewrites_values(cursor))
        return false;
    const struct record *record = cursor->given->record;
    const char *path = cursor->path.data;
    json_auto_t *entry = read_back_entry(values->want, values->have, cursor->given->hash_key);
    bool is_known =
        !is_edit && record && json_same(entry, json_object_get(record->unverified, path));
    /* Of a value that this stack never sent, only general rules can tell. */
    bool is_found = !values->sent && (!was_ever_sent(cursor) || (values->traits & FIELD_FIXED));
    bool is_equivalent = !is_known &&
                         meaning_is_met(cursor->given->kind, path, values->traits | FIELD_LOOSE,
                                        values->want, values->have) &&
                         !values->is_map_entry;
    if (!is_known && !(is_found && is_equivalent) && !(!is_edit && is_read_back(cursor)))
        return false;

    cursor->result->accepted = cursor->result->accepted ?: json_object();
    json_object_set(cursor->result->accepted, path, entry);
    if (!is_known && !is_equivalent && !is_gap(cursor, values))
        add_note(cursor, "rewritten");
    return true;
}

/* The service may have refused to make this very edit in place. */
static bool cannot_change(const struct cursor *cursor, const struct values *values)
{
    const struct record *record = cursor->given->record;
    return (values->traits & FIELD_FIXED) ||
           ((values->traits & FIELD_MAY_BE_FIXED) && is_pending(cursor) &&
            record->was_refused_in_place &&
            (json_is_null(values->want) || json_same(values->concealed, values->sent)));
}

static void compare_write_only(struct cursor *cursor, const struct values *values, bool is_edit)
{
    bool is_fixed = cannot_change(cursor, values);
    if (is_edit && (was_ever_sent(cursor) || !is_fixed))
        add_difference(cursor, values, (struct difference){.replaces = is_fixed, .is_blind = true});
}

static void compare_unmet(struct cursor *cursor, const struct values *values, bool is_edit)
{
    bool is_fixed = values->traits & FIELD_FIXED;
    bool is_ignored = paths_overlap(cursor->given->ignore_drift, cursor->path.data);

    if (is_ignored && !(is_edit && was_ever_sent(cursor))) {
        override(cursor, values->have);
    } else if (is_unverified(cursor, values)) {
        add_note(cursor, "unverified");
    } else if (accept_rewritten(cursor, values, is_edit)) {
        return;
    } else if ((values->traits & FIELD_ONE_WAY) && meaning_is_ahead(values->want, values->have)) {
        add_note(cursor, "ahead");
        override(cursor, values->have);
    } else if (is_fixed && !is_edit) {
        add_note(cursor, is_gap(cursor, values) ? "unverified" : "fixed");
        override(cursor, values->have);
    } else {
        add_difference(cursor, values,
                       (struct difference){.replaces = cannot_change(cursor, values),
                                           .is_drift = !is_edit && !is_pending(cursor),
                                           .is_gap = is_gap(cursor, values)});
    }
}

static void compare_leaf(struct cursor *cursor, const struct values *values)
{
    bool is_fixed = values->traits & FIELD_FIXED;
    if (unknown_within(values->want)) {
        bool replaces = is_fixed && cursor->given->unknowns_differ;
        add_difference(cursor, values,
                       (struct difference){.replaces = replaces, .is_unknown = true});
        return;
    }

    /* No update sends a fixed field, so none can have left it in doubt. */
    bool is_edit = !json_same(values->concealed, values->sent) ||
                   (is_unconfirmed(cursor) && !(is_fixed && rewrites_values(cursor)));
    if (values->traits & FIELD_WRITE_ONLY)
        compare_write_only(cursor, values, is_edit);
    else if (!is_met(cursor, values, values->want, values->have))
        compare_unmet(cursor, values, is_edit);
    else if (is_edit && is_hidden_edit(cursor, values))
        add_difference(
            cursor, values,
            (struct difference){.replaces = cannot_change(cursor, values), .is_blind = true});
}

static void compare_member(struct cursor *cursor, const struct values *parent, const char *key)
{
    size_t length = cursor->path.length;
    path_add_key(&cursor->path, key);
    const struct values member = {
        .want = json_object_get(parent->want, key),
        .concealed = json_object_get(parent->concealed, key),
        .sent = json_object_get(parent->sent, key),
        .have = json_object_get(parent->have, key),
        .traits =
            meaning_traits(kind_field(cursor->given->kind, cursor->path.data), parent->traits),
        .is_map_entry = parent->traits & FIELD_MAP,
    };
    compare_values(cursor, &member);
    buffer_truncate(&cursor->path, length);
}

static void compare_members(struct cursor *cursor, const struct values *values)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)values->want, key, member)
        compare_member(cursor, values, key);
    json_object_foreach ((json_t *)values->sent, key, member)
        if (!json_object_get(values->want, key))
            compare_member(cursor, values, key);
}

static bool is_set(const json_t *value, const struct values *values)
{
    if (values->is_map_entry)
        return value && !json_is_null(value);
    return json_is_array(value) ||
           (json_is_object(value) && (values->traits & FIELD_EMPTY_IS_SET)) ||
           !json_is_blank(value);
}

/* A field that was set last time and no longer is. */
static void compare_removed(struct cursor *cursor, const struct values *values)
{
    if (!is_set(values->sent, values))
        return;
    if (values->traits & FIELD_FIXED) {
        if (!json_is_blank(values->have))
            add_note(cursor, "kept");
        return;
    }

    const struct field *field = kind_field(cursor->given->kind, cursor->path.data);
    json_auto_t *reset = NULL;
    if (field && field->default_json)
        reset = json_loads(field->default_json, JSON_DECODE_ANY, NULL);
    else if (values->is_map_entry ||
             (values->traits & (FIELD_REMOVABLE | FIELD_MAP)) == FIELD_REMOVABLE)
        reset = json_null();
    if (!reset) {
        compare_members(cursor, values);
        return;
    }

    struct values back = *values;
    back.want = back.concealed = reset;
    bool is_blind = values->traits & FIELD_WRITE_ONLY;
    override(cursor, reset);
    if (is_blind || !(is_met(cursor, &back, reset, values->have) || is_unverified(cursor, &back) ||
                      is_read_back(cursor)))
        add_difference(cursor, &back,
                       (struct difference){.replaces = cannot_change(cursor, &back),
                                           .is_blind = is_blind,
                                           .is_gap = json_is_blank(values->have)});
}

static bool is_compared_by_member(const struct cursor *cursor, const struct values *values)
{
    const struct field *field = kind_field(cursor->given->kind, buffer_text(&cursor->path));
    return json_is_object(values->want) && !unknown_source(values->want) &&
           !(values->traits & (FIELD_WHOLE | FIELD_EXACT)) && !(field && field->is_met);
}

static void compare_values(struct cursor *cursor, const struct values *values)
{
    if (json_strings_have(cursor->given->passed_over, cursor->path.data))
        override(cursor, values->have);
    else if (values->traits & FIELD_CREATE_ONLY)
        return;
    else if (!is_set(values->want, values))
        compare_removed(cursor, values);
    else if (is_compared_by_member(cursor, values))
        compare_members(cursor, values);
    else
        compare_leaf(cursor, values);
}

void comparison_make(const struct comparands *comparands, struct comparison *ret)
{
    comparison_release(ret);
    struct cursor cursor = {.given = comparands, .result = ret};
    const struct values root = {
        .want = comparands->wanted,
        .concealed = comparands->concealed,
        .sent = comparands->record ? comparands->record->sent : NULL,
        .have = comparands->observed,
    };
    compare_members(&cursor, &root);
    buffer_release(&cursor.path);
}

/* The hash that stands for the list in which `path` lies, or NULL. */
static const json_t *hash_around(const json_t *fields, const char *path)
{
    for (const char *bracket = strchr(path, '['); bracket; bracket = strchr(bracket + 1, '[')) {
        AUTO_FREE char *outer = text_copy_part(path, (size_t)(bracket - path));
        if (is_concealed(json_at(fields, outer)))
            return json_at(fields, outer);
    }
    return NULL;
}

/* A list with a secret in it is recorded as one hash, so an edit anywhere in it counts for all its
 * elements, but for those whose drift is to stay. */
static bool is_in_edited_list(const struct cursor *cursor, const json_t *sent)
{
    const char *path = cursor->path.data;
    return !paths_overlap(cursor->given->ignore_drift, path) &&
           !json_same(hash_around(cursor->given->concealed, path), hash_around(sent, path));
}

void comparison_import(const struct comparands *comparands, const json_t *answer,
                       struct comparison *ret)
{
    comparison_release(ret);
    const struct record *record = comparands->record;
    const json_t *sent = record ? record->sent : NULL;
    struct cursor cursor = {.given = comparands, .result = ret};

    for (size_t i = 0; i < json_array_size(answer); i++) {
        const json_t *entry = json_array_get(answer, i);
        buffer_truncate(&cursor.path, 0);
        buffer_add_text(&cursor.path, json_text_at(entry, "path"));
        const struct values values = {
            .want = json_object_get(entry, "to"),
            .concealed = json_at(comparands->concealed, cursor.path.data),
            .have = json_object_get(entry, "from"),
            .traits = json_is_true(json_object_get(entry, "replaces")) ? FIELD_FIXED : 0,
        };
        bool is_edit = !sent || json_is_true(json_object_get(entry, "edit")) ||
                       !json_same(values.concealed, json_at(sent, cursor.path.data)) ||
                       is_unconfirmed(&cursor) || is_in_edited_list(&cursor, sent);
        compare_unmet(&cursor, &values, is_edit);
    }
    /* The service has taken their order into account. */
    for (size_t i = 0; i < ret->count; i++)
        ret->differences[i].traits |= FIELD_ORDERED;
    buffer_release(&cursor.path);
}

void comparison_release(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++) {
        free(comparison->differences[i].path);
        json_decref(comparison->differences[i].from);
        json_decref(comparison->differences[i].to);
    }
    free(comparison->differences);
    json_decref(comparison->notes);
    json_decref(comparison->overrides);
    json_decref(comparison->accepted);
    *comparison = (struct comparison){0};
}

json_t *comparison_paths(const struct comparison *comparison)
{
    json_t *paths = json_array();
    for (size_t i = 0; comparison && i < comparison->count; i++)
        json_strings_add(paths, comparison->differences[i].path);
    return paths;
}

bool comparison_is_all_drift(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (!comparison->differences[i].is_drift)
            return false;
    return true;
}

bool comparison_has_trait(const struct comparison *comparison, unsigned trait)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->differences[i].traits & trait)
            return true;
    return false;
}

const struct difference *comparison_cause(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->count; i++)
        if (comparison->differences[i].replaces)
            return &comparison->differences[i];
    return NULL;
}
