/* CEL's regular expressions have RE2's syntax, which PCRE2 extends and here and there reads
 * differently. */
#pragma once
#include "graph/cel/span.h"

/* Writes a PCRE2 pattern of the same meaning and returns NULL, or returns what RE2 would refuse.
 * Mistakes that both refuse are left for PCRE2 to find. */
const char *cel_translate_re2(struct span pattern, struct buffer *out);
