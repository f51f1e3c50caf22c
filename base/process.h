/* Runs a helper program, such as a credential plugin, for what it prints. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

struct process_request {
    const json_t *arguments;   /* strings; the first is looked for on the PATH */
    const json_t *environment; /* name to string, laid over our own; may be NULL */
    bool is_interactive;       /* it gets our standard input; it always has our standard error */
    const char *input;         /* or else this text; may be NULL */
    int64_t timeout_ms;        /* after which it is killed */
};

/* Appends its standard output, of at most 1 MiB, to `out`. ERROR_ABSENT if there is no such
 * program, ERROR_TIMEOUT, or ERROR_FAILED for any exit status but 0. */
bool process_run(const struct process_request *request, struct buffer *out, struct error *err)
    MUST_CHECK;
