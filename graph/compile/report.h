/* Gathers the errors of one run, each with its place. */
#pragma once
#include "graph/yaml/yaml.h"

/* Where a value was written. Borrows both, and either may be NULL. */
struct origin {
    const struct yaml_file *file;
    const struct yaml_place *place;
};

struct origin origin_member(struct origin origin, const char *key);
struct origin origin_element(struct origin origin, size_t index);
struct position origin_locate(struct origin origin, const char *path);
struct position origin_locate_annotation(struct origin origin, const char *key);

/* Start it as {0}. */
struct diagnostics {
    json_t *errors; /* owned; distinct, and at most LIMIT_ERRORS */
    size_t count;   /* of all that were reported, kept or not */
    bool is_cut_short;
};

#define AUTO_DIAGNOSTICS CLEANUP(diagnostics_release) struct diagnostics

/* Takes the caller's reference to `error`, which is as error_to_json(). */
void diagnostics_add(struct diagnostics *diagnostics, json_t *error);
void diagnostics_release(struct diagnostics *diagnostics);

/* Whom to tell about the value at `origin`. */
struct reporter {
    struct diagnostics *diagnostics;
    struct origin origin;
    const char *node; /* may be NULL */
};

struct reporter reporter_for_member(struct reporter reporter, const char *key);

/* Puts `path`, unless it is "", before the message. An error that has a place keeps it. */
void report(struct reporter reporter, const char *path, const struct error *err);
void report_text(struct reporter reporter, const char *path, const char *hint, const char *format,
                 ...) PRINTF_LIKE(4, 5);
/* For problems as schema.h and catalog.h describe them. */
void report_problems(struct reporter reporter, const json_t *problems);

/* Sets *err from a problem, with its path before the message. */
void problem_to_error(const json_t *problem, struct origin origin, struct error *err);

/* "a -> b -> a" from an array of names; the middle of a long one is left out. */
char *cycle_text(const json_t *names) NEVER_NULL;
