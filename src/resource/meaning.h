/* Comparing values by what they mean rather than how they are written. */
#pragma once
#include "resource/kind.h"

/* Whether `have` meets `want`, the value of the field at `path`, whose traits are `traits`. */
bool meaning_is_met(const struct kind *kind, const char *path, unsigned traits, const json_t *want,
                    const json_t *have);

/* The same, but for members that `have` lacks altogether, at any depth. */
bool meaning_is_met_but_for_gaps(const struct kind *kind, const char *path, unsigned traits,
                                 const json_t *want, const json_t *have);

/* Whether the number or dotted version `have` is beyond `want`. */
bool meaning_is_ahead(const json_t *want, const json_t *have);

/* The traits of a member: its own, and those of its parent that reach down. */
unsigned meaning_traits(const struct field *field, unsigned parent_traits);
