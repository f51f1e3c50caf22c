#include "kube/driver/differences.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"

#include <string.h>

struct walk {
    struct buffer path;
    json_t *found;
};

/* Three values at one path. What the third is depends on the walk. */
struct values {
    const json_t *from;
    const json_t *to;
    const json_t *third;
};

typedef void walk_step(struct walk *walk, struct values values);

static json_t *difference(const char *path, const json_t *from, const json_t *to, bool replaces)
{
    return json_pack("{s:s, s:O*, s:O*, s:b}", "path", path, "from", from, "to", to, "replaces",
                     replaces);
}

static void note(struct walk *walk, struct values values)
{
    json_array_append_new(walk->found,
                          difference(buffer_text(&walk->path), values.from, values.to, false));
}

static void enter_member(struct walk *walk, struct values values, const char *key, walk_step *step)
{
    size_t length = walk->path.length;
    path_add_key(&walk->path, key);
    step(walk, (struct values){json_object_get(values.from, key), json_object_get(values.to, key),
                               json_object_get(values.third, key)});
    buffer_truncate(&walk->path, length);
}

static void enter_elements(struct walk *walk, struct values values, walk_step *step)
{
    size_t length = walk->path.length;
    for (size_t i = 0; i < json_array_size(values.to); i++) {
        path_add_index(&walk->path, i);
        step(walk, (struct values){json_array_get(values.from, i), json_array_get(values.to, i),
                                   json_array_get(values.third, i)});
        buffer_truncate(&walk->path, length);
    }
}

/* Each member of `to`, then each that only `others` has. */
static void enter_members(struct walk *walk, struct values values, const json_t *others,
                          walk_step *step)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)values.to, key, member)
        enter_member(walk, values, key, step);
    json_object_foreach ((json_t *)others, key, member)
        if (!json_object_get(values.to, key))
            enter_member(walk, values, key, step);
}

static bool are_lists_alike(const json_t *left, const json_t *right)
{
    return json_is_array(left) && json_is_array(right) &&
           json_array_size(left) == json_array_size(right);
}

/* A map that comes or goes is shown by its members, but `{}` has a meaning of its own. */
static bool are_maps(const json_t *from, const json_t *to)
{
    return (json_is_object(from) && json_is_object(to)) || (!from && json_object_size(to)) ||
           (!to && json_object_size(from));
}

static void compare_states(struct walk *walk, struct values values)
{
    const char *path = buffer_text(&walk->path);
    if (json_same(values.from, values.to) || text_equal(path, "metadata.managedFields") ||
        text_equal(path, "metadata.generation") || text_equal(path, "metadata.resourceVersion"))
        return;
    if (are_maps(values.from, values.to))
        enter_members(walk, values, values.from, compare_states);
    else if (are_lists_alike(values.from, values.to) && are_lists_alike(values.to, values.third))
        enter_elements(walk, values, compare_states);
    else
        note(walk, values);
}

static void estimate(struct walk *walk, struct values values)
{
    if (json_same(values.from, values.to) || (!values.from && json_is_blank(values.to)))
        return;
    if (values.to && are_maps(values.from, values.to))
        enter_members(walk, values, secret_content(values.third) ? NULL : values.third, estimate);
    else if (are_lists_alike(values.from, values.to))
        enter_elements(walk, values, estimate);
    else
        note(walk, values);
}

static json_t *walk_from_root(struct values values, walk_step *step)
{
    struct walk walk = {.found = json_array()};
    step(&walk, values);
    buffer_release(&walk.path);
    return walk.found;
}

json_t *differences_between(const json_t *before, const json_t *after, const json_t *fields)
{
    return walk_from_root((struct values){before, after, fields}, compare_states);
}

json_t *differences_estimated(const json_t *live, const json_t *fields, const json_t *last_sent)
{
    return walk_from_root((struct values){live, fields, last_sent}, estimate);
}

/* The API has no code for this, only the words of its validators. */
static bool says_immutable(const char *message)
{
    static const char *const phrases[] = {
        "immutable",
        "may not change",
        "may not be changed",
        "cannot change",
        "cannot be changed",
        "cannot be modified",
        "can't be changed",
        "may not be updated",
        "updates to parameters are forbidden",
        "updates to provisioner are forbidden",
        "updates to statefulset spec",
    };
    /* The rejected value is quoted first, and is the user's text. */
    if (text_starts_with(message, "Invalid value: "))
        for (const char *later; (later = strstr(message, ": "));)
            message = later + 2;
    else if (!text_starts_with(message, "Forbidden: "))
        return false;

    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strcasestr(message, phrases[i]))
            return true;
    return false;
}

static void blame(json_t *differences, const char *field)
{
    bool is_explained = false;
    size_t index;
    json_t *entry;
    json_array_foreach (differences, index, entry) {
        const char *path = json_text_at(entry, "path");
        if (path_is_within(path, field) || path_is_within(field, path)) {
            json_object_set_new(entry, "replaces", json_true());
            is_explained = true;
        }
    }
    if (!is_explained)
        json_array_append_new(differences, difference(field, NULL, NULL, true));
}

bool differences_blame_immutable(json_t *differences, const json_t *refusal)
{
    const json_t *causes = json_at(refusal, "details.causes");
    size_t index;
    json_t *cause;
    /* With any other fault the new object would be refused too, after the old one had gone. */
    json_array_foreach (causes, index, cause)
        if (!json_text_at(cause, "field") || !says_immutable(json_text_at(cause, "message")))
            return false;
    json_array_foreach (causes, index, cause)
        blame(differences, json_text_at(cause, "field"));
    return json_array_size(causes) > 0;
}

/* A member that only the live object has, beside one that is being changed. */
static bool is_displaced(const json_t *live, const json_t *fields, const char *path)
{
    const char *dot = path && !strchr(path, '[') ? strrchr(path, '.') : NULL;
    if (!dot || !json_at(live, path) || json_at(fields, path))
        return false;
    AUTO_FREE char *parent = text_copy_part(path, (size_t)(dot - path));
    const char *key;
    json_t *member;
    json_object_foreach (json_at(fields, parent), key, member)
        if (!json_same(member, json_object_get(json_at(live, parent), key)))
            return true;
    return false;
}

json_t *differences_displaced(const json_t *live, const json_t *fields, json_t *refusal)
{
    json_t *causes = json_at(refusal, "details.causes");
    json_t *paths = json_array();
    for (size_t i = json_array_size(causes); i-- > 0;) {
        const json_t *cause = json_array_get(causes, i);
        const char *path = json_text_at(cause, "field");
        if (is_displaced(live, fields, path) && !says_immutable(json_text_at(cause, "message"))) {
            json_strings_add(paths, path);
            json_array_remove(causes, i);
        }
    }
    return paths;
}
