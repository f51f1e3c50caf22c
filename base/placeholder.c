#include "base/placeholder.h"

#include "base/json.h"
#include "base/text.h"

/* U+FDD0 is a noncharacter, which Unicode sets aside for a program's internal use. */
#define RESERVED_PREFIX "\xEF\xB7\x90"
#define UNKNOWN_KEY RESERVED_PREFIX "unknown"
#define SECRET_KEY RESERVED_PREFIX "secret"

struct rewrite {
    const char *key;
    json_t *(*replace)(const json_t *content, void *context);
    void *context;
};

static json_t *content_of(const json_t *value, const char *key)
{
    return json_object_size(value) == 1 ? json_object_get(value, key) : NULL;
}

static bool occurs_within(const json_t *value, const char *key)
{
    if (content_of(value, key))
        return true;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (occurs_within(json_array_get(value, i), key))
            return true;

    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member)
        if (occurs_within(member, key))
            return true;
    return false;
}

static json_t *rewritten(const json_t *value, const struct rewrite *rewrite)
{
    const json_t *content = content_of(value, rewrite->key);
    if (content)
        return rewrite->replace(content, rewrite->context);
    if (!occurs_within(value, rewrite->key))
        return json_share(value);

    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(copy, rewritten(json_array_get(value, i), rewrite));

    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member)
        json_object_set_new(copy, name, rewritten(member, rewrite));
    return copy;
}

bool placeholder_key_is_reserved(const char *key)
{
    return text_starts_with(key, RESERVED_PREFIX);
}

json_t *unknown_new(const char *source)
{
    return json_pack("{s:s}", UNKNOWN_KEY, source);
}

const char *unknown_source(const json_t *value)
{
    return json_string_value(content_of(value, UNKNOWN_KEY));
}

bool unknown_within(const json_t *value)
{
    return occurs_within(value, UNKNOWN_KEY);
}

json_t *secret_new(const json_t *value)
{
    if (!value || secret_content(value) || unknown_source(value))
        return json_share(value);
    return json_pack("{s:o}", SECRET_KEY, secret_reveal(value));
}

json_t *secret_content(const json_t *value)
{
    return content_of(value, SECRET_KEY);
}

bool secret_within(const json_t *value)
{
    return occurs_within(value, SECRET_KEY);
}

json_t *secret_replace(const json_t *value,
                       json_t *(*replace)(const json_t *content, void *context), void *context)
{
    return rewritten(value, &(struct rewrite){SECRET_KEY, replace, context});
}

static json_t *keep_content(const json_t *content, void *context)
{
    return json_share(content);
}

static json_t *hide_content(const json_t *content, void *context)
{
    return json_string(SECRET_DISPLAY);
}

json_t *secret_reveal(const json_t *value)
{
    return secret_replace(value, keep_content, NULL);
}

json_t *placeholder_display(const json_t *value)
{
    json_auto_t *hidden = secret_replace(value, hide_content, NULL);
    return rewritten(hidden, &(struct rewrite){UNKNOWN_KEY, keep_content, NULL});
}

static json_t *note_mask(const json_t *content, void *is_found)
{
    *(bool *)is_found |= text_equal(json_string_value(content), SECRET_DISPLAY);
    return json_null();
}

bool mask_within(const json_t *value)
{
    bool is_found = false;
    json_decref(secret_replace(value, note_mask, &is_found));
    return is_found;
}

json_t *masks_wrap(const json_t *value)
{
    if (text_equal(json_string_value(value), SECRET_DISPLAY))
        return secret_new(value);
    json_t *copy = NULL;
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_auto_t *wrapped = masks_wrap(json_array_get(value, i));
        if (wrapped != json_array_get(value, i))
            json_array_set(copy = copy ?: json_copy((json_t *)value), i, wrapped);
    }
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        json_auto_t *wrapped = masks_wrap(member);
        if (wrapped != member)
            json_object_set(copy = copy ?: json_copy((json_t *)value), name, wrapped);
    }
    return copy ?: json_share(value);
}

void unknown_sources_collect(const json_t *value, json_t *sources)
{
    if (unknown_source(value)) {
        json_strings_add(sources, unknown_source(value));
        return;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        unknown_sources_collect(json_array_get(value, i), sources);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        unknown_sources_collect(member, sources);
}
