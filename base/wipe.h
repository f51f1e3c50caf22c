/* Overwrites memory that held a secret, before it is freed. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>
#include <string.h>

/* For a `char *`. */
#define AUTO_WIPE CLEANUP(text_wipe_at)

static inline void text_wipe_at(char **text)
{
    if (*text)
        explicit_bzero(*text, strlen(*text));
    free(*text);
    *text = NULL;
}

static inline void buffer_wipe(struct buffer *buffer)
{
    if (buffer->data)
        explicit_bzero(buffer->data, buffer->capacity);
    buffer_release(buffer);
}

/* Overwrites the strings that are members of an object, which nobody may read afterwards. */
static inline void json_wipe_strings(json_t *object)
{
    const char *key;
    json_t *member;
    json_object_foreach (object, key, member)
        if (json_is_string(member))
            explicit_bzero((char *)json_string_value(member), json_string_length(member));
}
