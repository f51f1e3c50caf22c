/* One run of one command: what was asked, and what has been found so far. Commands fill it in,
 * and invocation_finish() prints it, so that -o json is always exactly one document. */
#pragma once
#include "cli/arguments.h"
#include "cli/view/page.h"

enum exit_status { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_CHANGES = 2 };

/* Owns its members. */
struct invocation {
    struct arguments arguments;
    json_t *values;   /* of --values, as in `struct project_options`; may be NULL */
    struct page out;  /* the result for people; dropped under -o json */
    json_t *result;   /* the members that -o json prints beside ok, errors and warnings */
    json_t *bare;     /* if set, all that -o json prints on success */
    json_t *errors;   /* as error_to_json() */
    json_t *warnings; /* likewise */
    size_t warnings_shown;
    bool signals_changes; /* exit with STATUS_CHANGES on success */
};

void invocation_start(struct invocation *invocation);
/* Prints what is left to print, and releases the invocation. */
enum exit_status invocation_finish(struct invocation *invocation, bool ok);

bool invocation_wants(const struct invocation *invocation, const char *format);
/* Prints the text and the warnings that have gathered, without waiting for the end. */
void invocation_flush(struct invocation *invocation);

/* Each records an error and yields false. The hint may be NULL. */
#define invocation_fail(...) (invocation_add_error(__VA_ARGS__), error_false())
#define invocation_refuse(...) (invocation_add_refusal(__VA_ARGS__), error_false())

void invocation_add_error(struct invocation *invocation, const struct error *err);
void invocation_add_refusal(struct invocation *invocation, enum error_kind kind, const char *hint,
                            const char *format, ...) PRINTF_LIKE(4, 5);
void invocation_warn(struct invocation *invocation, const char *format, ...) PRINTF_LIKE(2, 3);

/* The array under this name in the result, made if need be. Borrowed. */
json_t *invocation_list(struct invocation *invocation, const char *name);

/* For commands that write: an interrupt now stops them in good order, and their result has `stacks`
 * however early they fail. */
void invocation_start_writing(struct invocation *invocation);
