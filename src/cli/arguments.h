/* The words of a command line, parsed and checked against the tables of commands and flags. */
#pragma once
#include "cli/command.h"

/* Start it as {0}. It owns its members, and whatever the functions below return. */
struct arguments {
    const struct command *command;
    json_t *operands;           /* array of strings */
    json_t *values[FLAG_COUNT]; /* each an array of strings, or NULL if the flag was not given */
};

/* Takes main()'s arguments, and uses getopt's global state. After a failure the flags that were
 * well formed are still there, so that the error can be printed in the format that was asked for.
 */
bool arguments_parse(struct arguments *arguments, int count, char *const *words, struct error *err)
    MUST_CHECK;
void arguments_release(struct arguments *arguments);

/* The last value of the flag, or else of its environment variable, or else NULL. */
const char *arguments_text(const struct arguments *arguments, enum flag flag);
const char *arguments_text_or(const struct arguments *arguments, enum flag flag,
                              const char *fallback);
bool arguments_has(const struct arguments *arguments, enum flag flag);
/* A number, or a duration in milliseconds; 0 if it was not given. */
int64_t arguments_number(const struct arguments *arguments, enum flag flag);
/* NULL if there are not that many. */
const char *arguments_operand(const struct arguments *arguments, size_t index);

/* Fails if any of `excluded` was given; the message is the flag's name followed by `why`. */
bool arguments_exclude(const struct arguments *arguments, flag_set excluded, const char *why,
                       struct error *err) MUST_CHECK;
