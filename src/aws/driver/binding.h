/* The small language of the tables, which table.h describes. It is never read from input. */
#pragma once
#include "base/words.h"

#include <jansson.h>
#include <stdbool.h>

/* Start it as {.words.rest = bindings}. The texts last until the next step. */
struct bindings {
    struct words words;
    const char *target;
    const char *source;
};

bool bindings_next(struct bindings *bindings);

/* Whether it is a plain path, rather than a variable, text or constant. */
bool source_is_path(const char *source);
/* The field that a path is in: "rules.id" for "rules[].id". The caller frees it. */
char *source_field(const char *source);
/* The caller owns the result, which may share with `from`. NULL if there is no value. */
json_t *source_value(const char *source, const json_t *from, const json_t *variables);

/* Stores a copy of the current binding's value in `into`, and tells whether there was one. */
bool binding_apply(const struct bindings *binding, const json_t *from, const json_t *variables,
                   json_t *into);
void bindings_apply(const char *bindings, const json_t *from, const json_t *variables,
                    json_t *into);
