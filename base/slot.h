/* Assignment to a member that owns its value. */
#pragma once
#include "base/json.h"
#include "base/text.h"

/* Takes the caller's reference to `value`, which may be NULL. */
static inline void slot_take(json_t **slot, json_t *value)
{
    json_decref(*slot);
    *slot = value;
}

static inline void slot_share(json_t **slot, const json_t *value)
{
    slot_take(slot, json_share(value));
}

static inline void slot_copy_text(char **slot, const char *text)
{
    char *copy = text ? text_copy(text) : NULL;
    free(*slot);
    *slot = copy;
}
