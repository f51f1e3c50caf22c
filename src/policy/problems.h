/* Checks of a policy's shape. Each appends {path, message, hint?} to `problems`. */
#pragma once
#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* `hint` may be NULL. */
void problem_add(json_t *problems, const char *path, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* That `word` is one of `allowed`, which ends with NULL. `noun` says what such a word is. */
void expect_word(json_t *problems, const char *path, const char *noun, const char *word,
                 const char *const *allowed);
/* That `value` is a mapping with no other keys. Returns whether it is a mapping. */
bool expect_mapping(json_t *problems, const char *path, const json_t *value,
                    const char *const *keys);
