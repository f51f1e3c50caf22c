/* The ways in which AWS writes a moment, to the second. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum timestamp_form {
    TIMESTAMP_ISO8601, /* 2030-01-02T03:04:05Z */
    TIMESTAMP_COMPACT, /* 20300102T030405Z; only written */
    TIMESTAMP_RFC822,  /* Wed, 02 Jan 2030 03:04:05 GMT */
    TIMESTAMP_UNIX,    /* 1893553445 */
};

/* Gives seconds since the Unix epoch. False for NULL, and outside the years 1 to 9999. */
bool timestamp_parse(const char *text, int64_t *ret) MUST_CHECK;
/* The caller frees the result. */
char *timestamp_format(int64_t seconds, enum timestamp_form form) NEVER_NULL;
