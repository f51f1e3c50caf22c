/* The steps of an import. */
#pragma once
#include "aws/driver/operations.h"

/* An object on its way to being a node. It owns its members, but for the description. */
struct imported {
    const struct aws_description *description;
    struct object *object;
    char *region; /* NULL for the default one */
    char *node_id;
    char *name; /* for metadata.name */
    json_t *spec;
};

struct imported_list {
    struct imported *items; /* grown with APPEND */
    size_t count;
};

/* subject.c: reads the object that KIND/ID names, and sets the first three members. */
bool import_read(struct driver *driver, const char *subject, struct imported *ret,
                 struct error *err) MUST_CHECK;

/* naming.c: sets `node_id` and `name` in each. */
void import_name(struct imported_list *list);

/* spec.c: sets `spec`, and appends to `withheld` the paths left out for fear of a secret. */
void import_make_spec(struct imported *imported, json_t *withheld);

/* linking.c: turns each `spec` into a template. Gives the indexes of the items, each after those
 * that it refers to; the caller frees them. */
size_t *import_link(struct imported_list *list) NEVER_NULL;
/* A new string that a template reads as exactly this text. */
json_t *import_literal(const char *text);

/* hints.c */

/* What a kind's table does not say about the spec that a read gives. Paths run through lists. */
struct import_hints {
    const char *kind;
    const char *derived; /* paths that restate another field, or that only AWS chooses */
    const char *private; /* paths where people keep secrets although reads show them */
    const char *usual;   /* a JSON object {path: value}: what AWS gives when it is not asked */
    void (*tidy)(json_t *spec, const json_t *status);
};

const struct import_hints *import_hints_of(const struct aws_table *table) NEVER_NULL;
