#include "review/access.h"

#include <stdarg.h>
#include <string.h>

#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/manifest.h"
#include "review/access_parts.h"
#include "review/wording.h"

json_t *access_add(const struct access_review *review, const char *type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    json_t *entry = json_pack("{ss, ss, sb, sb, s[], s[], s[]}", "type", type, "text", text,
                              "public", false, "broad", false, "who", "actions", "resources");
    json_array_append_new(review->found, entry);
    return entry;
}

void access_add_unknown(const struct access_review *review, const char *what, const json_t *value)
{
    AUTO_FREE char *text = wording_bare(value);
    access_add(review, "unknown", "gets %s that %s", what,
               strstr(text, SECRET_DISPLAY) ? "cannot be shown, as it is secret"
                                            : "cannot be read until it is applied");
}

void access_flag(json_t *entry, const char *flag, bool is_set)
{
    json_object_set_new(entry, flag, json_boolean(is_set));
}

static void collect_at(const json_t *value, const char *path, json_t *found)
{
    size_t length = strcspn(path, ".");
    for (size_t i = 0; i < json_array_size(value); i++)
        collect_at(json_array_get(value, i), path, found);
    if (!*path && !json_is_array(value) && !json_is_null(value))
        json_array_append(found, (json_t *)value);
    const char *name;
    json_t *member;
    json_object_foreach (*path ? (json_t *)value : NULL, name, member)
        if (strlen(name) == length && strncasecmp(name, path, length) == 0)
            collect_at(member, path + length + (path[length] == '.'), found);
}

json_t *values_at(const json_t *root, const char *paths)
{
    json_t *found = json_array();
    for (struct words each = {.rest = paths}; words_next(&each);)
        collect_at(root, each.word, found);
    return found;
}

char *text_at(const json_t *root, const char *paths)
{
    json_auto_t *found = values_at(root, paths);
    return json_array_size(found) ? wording_bare(json_array_get(found, 0)) : NULL;
}

json_t *values_gained(const json_t *before, const json_t *after, const char *paths)
{
    json_auto_t *old = values_at(before, paths), *new = values_at(after, paths);
    json_auto_t *seen = json_object();
    json_t *gained = json_array();
    json_array_extend(old, new);
    for (size_t i = 0; i < json_array_size(old); i++) {
        AUTO_FREE char *key = json_canonical(json_array_get(old, i));
        if (i + json_array_size(new) >= json_array_size(old) && !json_object_get(seen, key))
            json_array_append(gained, json_array_get(old, i));
        json_object_set_new(seen, key, json_true());
    }
    return gained;
}

json_t *access_widened(const char *api_version, const char *kind, const json_t *before,
                       const json_t *after)
{
    json_t *found = json_array();
    if (!api_version || !kind)
        return found;
    AUTO_FREE char *group = api_group(api_version);
    bool is_aws = api_is_aws(api_version);
    AUTO_FREE char *type =
        text_format("%.*s/%s", (int)strcspn(group, is_aws ? "." : ""), group, kind);
    const struct access_review review = {type, before, after, found};
    if (is_aws)
        review_iam(&review);
    else
        review_rbac(&review);
    review_ports(&review);
    review_exposure(&review);
    return found;
}

json_t *access_with_unknowns(const json_t *access)
{
    json_t *restored = json_deep_copy(access) ?: json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (restored, index, entry) {
        for (struct words lists = {.rest = "who actions resources"}; words_next(&lists);) {
            json_t *list = json_object_get(entry, lists.word);
            for (size_t i = 0; i < json_array_size(list); i++)
                if (text_is_opaque(json_string_value(json_array_get(list, i))))
                    json_array_set_new(list, i, unknown_new(lists.word));
        }
        if (text_equal(json_text_at(entry, "type"), "unknown"))
            json_array_set_new(restored, index, unknown_new("what it allows"));
    }
    return restored;
}
