/* The files that stackctl writes for itself to read: JSON with a `format` and a `version`. */
#pragma once
#include "base/error.h"

struct envelope {
    const char *format;
    int version; /* the newest; every earlier one is read too */
    const char *noun;
};

/* An object with just those two members, which the caller owns. */
json_t *envelope_new(const struct envelope *envelope) NEVER_NULL;
/* "-" is standard input. The caller owns *ret. */
bool envelope_read(const struct envelope *envelope, const char *path, json_t **ret,
                   struct error *err) MUST_CHECK;
/* Replaces only an empty file or one of the same format. */
bool envelope_write(const struct envelope *envelope, const json_t *content, const char *path,
                    struct error *err) MUST_CHECK;
