#include "engine/state/conceal_list.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "engine/state/conceal.h"

#include <ctype.h>
#include <string.h>

/* What is known of a list's values, and a walk over them. Start it with survey_start(). */
struct survey {
    json_t *secret_members; /* their paths */
    json_t *values;         /* {member path: {canonical text or hash: value}} */
    const json_t *texts;
    const char *key;
    bool has_failed;
};
#define AUTO_SURVEY CLEANUP(survey_release) struct survey

static struct survey survey_start(const char *key)
{
    return (struct survey){json_array(), json_object(), .key = key};
}

static void survey_release(struct survey *survey)
{
    json_decref(survey->secret_members);
    json_decref(survey->values);
}

/* Gives what takes the leaf's place, or NULL to leave it out. */
typedef json_t *visitor(struct survey *survey, const char *member, const json_t *leaf);

static json_t *map_members(struct survey *survey, const char *path, const json_t *value,
                           visitor *visit)
{
    bool is_placeholder = secret_content(value) || unknown_source(value);
    if (is_placeholder || (!json_is_array(value) && !json_is_object(value)))
        return value ? visit(survey, path, value) : NULL;

    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(copy, map_members(survey, path, json_array_get(value, i), visit));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        AUTO_BUFFER inner = {0};
        buffer_add_text(&inner, path);
        path_add_key(&inner, key);
        json_object_set_new(copy, key, map_members(survey, inner.data, member, visit));
    }
    return copy;
}

static void walk_members(struct survey *survey, const char *path, const json_t *value,
                         visitor *visit)
{
    json_decref(map_members(survey, path, value, visit));
}

static void add_value(struct survey *survey, const char *member, const char *name,
                      const json_t *leaf)
{
    if (!json_object_get(survey->values, member))
        json_object_set_new(survey->values, member, json_object());
    json_object_set(json_object_get(survey->values, member), name, (json_t *)leaf);
}

static char *member_path_of(const char *path)
{
    AUTO_BUFFER member = {0};
    for (; *path; path++) {
        if (*path == '[' && isdigit((unsigned char)path[1]) && strchr(path, ']'))
            path = strchr(path, ']');
        else
            buffer_add_char(&member, *path);
    }
    return buffer_take(&member);
}

/* Sorts the leaves of a manifest or of a record into secret members and values in the clear. */
static json_t *note_leaf(struct survey *survey, const char *member, const json_t *leaf)
{
    AUTO_FREE char *text = json_canonical(leaf);
    if (secret_content(leaf) || is_concealed(leaf))
        json_strings_add(survey->secret_members, member);
    else
        add_value(survey, member, text, leaf);
    return NULL;
}

static bool is_known_clear(const struct survey *survey, const char *member, const json_t *leaf)
{
    AUTO_FREE char *text = json_canonical(leaf);
    return unknown_source(leaf) || json_object_get(json_object_get(survey->values, member), text);
}

static bool may_be_secret(const struct survey *survey, const char *member, const json_t *leaf)
{
    return paths_overlap(survey->secret_members, member) && !json_is_blank(leaf) &&
           !is_known_clear(survey, member, leaf);
}

static json_t *note_echo(struct survey *survey, const char *member, const json_t *leaf)
{
    for (size_t i = 0; json_is_string(leaf) && i < json_array_size(survey->texts); i++)
        if (strstr(json_string_value(leaf), json_string_value(json_array_get(survey->texts, i))) &&
            !is_known_clear(survey, member, leaf))
            json_strings_add(survey->secret_members, member);
    return NULL;
}

static json_t *note_member(struct survey *survey, const char *member, const json_t *leaf)
{
    json_strings_add(survey->secret_members, member);
    return NULL;
}

static bool has_every_member(const struct secret_list *list, const json_t *members)
{
    AUTO_SURVEY present = survey_start(NULL);
    walk_members(&present, list->path, list->value, note_member);
    for (size_t i = 0; i < json_array_size(members); i++)
        if (!paths_overlap(present.secret_members, json_string_value(json_array_get(members, i))))
            return false;
    return true;
}

static void add_declared(struct survey *survey, const char *path)
{
    AUTO_FREE char *declared = member_path_of(path);
    json_strings_add(survey->secret_members, declared);
    const char *member;
    json_t *values;
    void *next;
    json_object_foreach_safe (survey->values, next, member, values)
        if (path_is_within(member, declared))
            json_object_del(survey->values, member);
}

static json_t *hash_if_secret(struct survey *survey, const char *member, const json_t *leaf)
{
    return may_be_secret(survey, member, leaf) ? conceal_hash(leaf, survey->key) : json_share(leaf);
}

json_t *conceal_list_by_hash(const struct secret_list *list, const char *key)
{
    AUTO_SURVEY survey = survey_start(key);
    survey.texts = list->texts;
    walk_members(&survey, list->path, list->written, note_leaf);
    if (!json_is_array(list->written) || !has_every_member(list, survey.secret_members))
        return NULL;
    for (size_t i = 0; i < json_array_size(list->declared); i++)
        add_declared(&survey, json_string_value(json_array_get(list->declared, i)));
    walk_members(&survey, list->path, list->value, note_echo);
    return map_members(&survey, list->path, list->value, hash_if_secret);
}

static json_t *mask_if_secret(struct survey *survey, const char *member, const json_t *leaf)
{
    return may_be_secret(survey, member, leaf) ? json_string(SECRET_DISPLAY) : json_share(leaf);
}

json_t *conceal_list_by_mask(const json_t *value, const char *path, const json_t *known)
{
    AUTO_FREE char *member = member_path_of(path);
    size_t length = 0;
    while (path[length] && path[length] == member[length])
        length++;
    AUTO_FREE char *list_path = text_copy_part(path, length);

    AUTO_SURVEY survey = survey_start(NULL);
    for (size_t i = 0; i < json_array_size(known); i++) {
        const json_t *list = json_at(json_array_get(known, i), list_path);
        if (list && !json_is_array(list))
            return NULL;
        walk_members(&survey, list_path, list, note_leaf);
    }
    return json_is_blank(survey.secret_members)
               ? NULL
               : map_members(&survey, member, value, mask_if_secret);
}

static json_t *note_hash(struct survey *survey, const char *member, const json_t *leaf)
{
    json_auto_t *hash = conceal_hash(leaf, survey->key);
    add_value(survey, member, json_string_value(hash), leaf);
    return NULL;
}

static json_t *recall(struct survey *survey, const char *member, const json_t *leaf)
{
    if (!is_concealed(leaf))
        return json_share(leaf);
    const json_t *observed = json_object_get(survey->values, member);
    const json_t *match = json_object_get(observed, json_string_value(leaf));
    survey->has_failed |= observed && !match;
    return json_share(match);
}

json_t *conceal_list_recall(const json_t *sent, const json_t *observed, const char *key)
{
    AUTO_SURVEY survey = survey_start(key);
    walk_members(&survey, "", observed, note_hash);
    json_auto_t *recalled = map_members(&survey, "", sent, recall);
    return survey.has_failed ? NULL : TAKE(recalled);
}
