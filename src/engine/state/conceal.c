#include "engine/state/conceal.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"

#include <string.h>

#define HASH_PREFIX "sensitive:hmac-sha256:"

/* Blotting out anything shorter would garble messages, and tell the secret by where it stood. */
enum { SHORTEST_BLOTTED_TEXT = 4, SHORTEST_DISTINCTIVE_TEXT = 10 };

/* Calls `visit` on each leaf: whatever is not a plain object. It returns a replacement or NULL. */
struct leaves {
    json_t *(*visit)(struct leaves *leaves, const json_t *leaf);
    struct buffer path;
    const json_t *given;
    json_t *paths;
    const char *key;
};

static json_t *map_leaves(struct leaves *leaves, const json_t *value)
{
    if (!json_is_object(value) || secret_content(value) || unknown_source(value))
        return value ? leaves->visit(leaves, value) : NULL;

    json_t *copy = NULL;
    size_t length = leaves->path.length;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        path_add_key(&leaves->path, key);
        json_t *replacement = map_leaves(leaves, member);
        buffer_truncate(&leaves->path, length);
        if (!replacement)
            continue;
        copy = copy ? copy : json_copy((json_t *)value);
        json_object_set_new(copy, key, replacement);
    }
    return copy;
}

static json_t *mapped(struct leaves leaves, const json_t *value)
{
    json_t *copy = map_leaves(&leaves, value);
    buffer_release(&leaves.path);
    return copy ? copy : json_share(value);
}

static json_t *note_path_if(struct leaves *leaves, bool is_wanted)
{
    if (is_wanted)
        json_strings_add(leaves->paths, buffer_text(&leaves->path));
    return NULL;
}

static json_t *note_wrapped(struct leaves *leaves, const json_t *leaf)
{
    return note_path_if(leaves, secret_within(leaf));
}

bool concealed_within(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (concealed_within(json_array_get(value, i)))
            return true;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        if (concealed_within(member))
            return true;
    return is_concealed(value);
}

static json_t *note_hashed(struct leaves *leaves, const json_t *leaf)
{
    return note_path_if(leaves, concealed_within(leaf));
}

static json_t *note_containing(struct leaves *leaves, const json_t *leaf)
{
    json_auto_t *texts = json_array();
    secret_texts_collect(leaf, texts);
    for (size_t i = 0; i < json_array_size(texts); i++)
        for (size_t j = 0; j < json_array_size(leaves->given); j++)
            if (strstr(json_string_value(json_array_get(texts, i)),
                       json_string_value(json_array_get(leaves->given, j))))
                return note_path_if(leaves, true);
    return NULL;
}

void secret_paths_collect(const json_t *value, json_t *paths)
{
    json_decref(mapped((struct leaves){.visit = note_wrapped, .paths = paths}, value));
}

void concealed_paths_collect(const json_t *fields, json_t *paths)
{
    json_decref(mapped((struct leaves){.visit = note_hashed, .paths = paths}, fields));
}

void secret_paths_trace(const json_t *fields, const json_t *texts, json_t *paths)
{
    if (!json_array_size(texts))
        return;
    json_decref(
        mapped((struct leaves){.visit = note_containing, .given = texts, .paths = paths}, fields));
}

void secret_texts_collect(const json_t *value, json_t *texts)
{
    if (unknown_source(value))
        return;
    if (json_string_length(value))
        json_strings_add(texts, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        secret_texts_collect(json_array_get(value, i), texts);

    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        secret_texts_collect(member, texts);
}

json_t *secret_texts_distinctive(const json_t *texts)
{
    json_t *distinctive = json_array();
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (json_string_length(json_array_get(texts, i)) >= SHORTEST_DISTINCTIVE_TEXT)
            json_array_append(distinctive, json_array_get(texts, i));
    return distinctive;
}

bool paths_overlap(const json_t *paths, const char *path)
{
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *other = json_string_value(json_array_get(paths, i));
        if (path_is_within(path, other) || path_is_within(other, path))
            return true;
    }
    return false;
}

static bool is_secret_leaf(const struct leaves *leaves, const json_t *leaf)
{
    return !json_is_blank(leaf) && paths_overlap(leaves->given, buffer_text(&leaves->path));
}

json_t *conceal_hash(const json_t *leaf, const char *key)
{
    AUTO_FREE char *text = json_canonical(leaf);
    uint8_t hash[SHA256_SIZE];
    digest_hmac_sha256(key, strlen(key), text, strlen(text), hash);
    AUTO_FREE char *digits = hex_encode(hash, sizeof hash);
    return json_sprintf(HASH_PREFIX "%s", digits);
}

static json_t *hash_leaf(struct leaves *leaves, const json_t *leaf)
{
    return is_secret_leaf(leaves, leaf) && !unknown_source(leaf) ? conceal_hash(leaf, leaves->key)
                                                                 : NULL;
}

static json_t *wrap_leaf(struct leaves *leaves, const json_t *leaf)
{
    return is_secret_leaf(leaves, leaf) ? secret_new(leaf) : NULL;
}

json_t *conceal_by_hash(const json_t *fields, const json_t *paths, const char *key)
{
    if (!json_array_size(paths))
        return json_share(fields);
    return mapped((struct leaves){.visit = hash_leaf, .given = paths, .key = key}, fields);
}

json_t *conceal_by_wrapping(const json_t *value, const json_t *paths)
{
    if (!json_array_size(paths))
        return json_share(value);
    return mapped((struct leaves){.visit = wrap_leaf, .given = paths}, value);
}

bool is_concealed(const json_t *value)
{
    return text_starts_with(json_string_value(value), HASH_PREFIX);
}

static size_t longest_secret_at(const char *text, const json_t *texts)
{
    size_t longest = 0;
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *secret = json_string_value(json_array_get(texts, i));
        /* A message that was cut short may end in the first part of a secret. */
        size_t length = strnlen(text, strlen(secret));
        if (length >= SHORTEST_BLOTTED_TEXT && length > longest && !strncmp(text, secret, length))
            longest = length;
    }
    return longest;
}

char *conceal_in_text(const char *text, const json_t *texts)
{
    AUTO_BUFFER blotted = {0};
    while (*text) {
        size_t length = longest_secret_at(text, texts);
        if (length)
            buffer_add_text(&blotted, SECRET_DISPLAY);
        else
            buffer_add_char(&blotted, *text);
        text += length ? length : 1;
    }
    return text_mend_utf8(buffer_text(&blotted));
}

void conceal_in_error(struct error *err, const json_t *texts)
{
    AUTO_FREE char *message = conceal_in_text(err->message, texts);
    AUTO_FREE char *hint = conceal_in_text(err->hint, texts);
    text_copy_into(err->message, sizeof err->message, message);
    text_copy_into(err->hint, sizeof err->hint, hint);
}
