/* The ways in which AWS gives back a text other than as it was written. */
#pragma once
#include <stdbool.h>

/* Whether `have` is `want` in another case, as an ARN for its name or the reverse, or with other
 * padding: white space, or a dot or slash at the end. */
bool texts_are_equivalent(const char *want, const char *have);
/* Whether `text` is an ARN, a URL or a path that ends in `name`. */
bool text_ends_in_name(const char *text, const char *name);
