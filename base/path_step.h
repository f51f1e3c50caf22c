/* Reads a path, as json.h describes them, one step at a time. Inline, as json_at() is hot. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>
#include <string.h>

/* A key, or else an index. Start it as {0}; it may be read into again. */
struct path_step {
    const char *key; /* borrows the path or `unquoted`; need not end in a NUL */
    size_t key_length;
    size_t index;
    struct buffer unquoted;
};

#define AUTO_PATH_STEP CLEANUP(path_step_release) struct path_step

static inline void path_step_release(struct path_step *step)
{
    buffer_release(&step->unquoted);
}

static inline const char *path_step_read_quoted(const char *path, struct path_step *step)
{
    buffer_truncate(&step->unquoted, 0);
    for (; *path && *path != '"'; path++) {
        if (*path == '\\' && path[1])
            path++;
        buffer_add_char(&step->unquoted, *path);
    }
    step->key = buffer_text(&step->unquoted);
    step->key_length = step->unquoted.length;
    return path + strspn(path, "\"]");
}

/* Returns the rest of the path. A malformed step is read as far as it goes. */
static inline const char *path_step_read(const char *path, struct path_step *step)
{
    if (path[0] == '[' && path[1] == '"')
        return path_step_read_quoted(path + 2, step);
    if (path[0] == '[') {
        char *end;
        step->key = NULL;
        step->index = strtoul(path + 1, &end, 10);
        return end + (*end == ']');
    }
    step->key = path + (path[0] == '.');
    step->key_length = strcspn(step->key, ".[");
    return step->key + step->key_length;
}

/* Borrowed; NULL if there is nothing there. */
static inline json_t *path_step_follow(const json_t *from, const struct path_step *step)
{
    return step->key ? json_object_getn(from, step->key, step->key_length)
                     : json_array_get(from, step->index);
}
