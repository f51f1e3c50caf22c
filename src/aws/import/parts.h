/* The steps of an import. */
#pragma once
#include "aws/cloudcontrol/type.h"
#include "aws/driver/operations.h"
#include "aws/import/import.h"

/* An object on its way to being a node. It owns its members from `subject` on. */
struct imported {
    const struct kind *kind;
    const struct aws_description *description; /* NULL for a type of Cloud Control, */
    const struct cc_type *type;                /* which has this instead */
    json_t *subject;
    json_t *place;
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

/* subject.c: reads the object that `subject` means, and sets the members up to `region`. */
bool import_find(const struct import_options *options, struct imported *imported, struct error *err)
    MUST_CHECK;

/* defaults.c: takes from the object's view what it has of AWS's own objects. */
void import_drop_defaults(struct driver *direct, struct imported *imported);

/* nodes.c: as import_make_nodes(). */
json_t *import_write_nodes(struct imported_list *list, const json_t *secrets, json_t *warnings)
    NEVER_NULL;

/* naming.c: sets `node_id` and `name` in each. */
void import_name(struct imported_list *list);

/* These set `spec`, and append to `withheld` the paths left out for fear of a secret. */

/* spec.c */
void import_make_spec(struct imported *imported, json_t *withheld);
/* cloud_control.c */
void import_make_model(struct imported *imported, json_t *withheld);
/* secrets.c: takes from `spec` whatever holds one of the texts. */
void import_withhold(struct imported *imported, const json_t *secrets, json_t *withheld);

/* targets.c: what the texts in one spec may say of the other objects. */

struct target {
    size_t item;
    const char *path; /* in its view; borrowed from the index */
};

struct targets;

struct targets *targets_new(const struct imported_list *list) NEVER_NULL;
void targets_free(struct targets *targets);
DEFINE_CLEANUP(struct targets, targets_free)

/* These are false if the text names none. */

/* For the value of a field that the table of `from` says is a reference. */
bool targets_by_reference(struct targets *targets, const struct imported *from,
                          const struct aws_reference *reference, const char *text,
                          struct target *ret);
/* For the value of a property that is named for a kind, as QueueName is. */
bool targets_by_property(const struct targets *targets, const struct imported *from,
                         const char *property, const char *text, struct target *ret);
/* The longest id or ARN that stands whole at the start of the text, and its length. */
bool targets_by_mention(const struct targets *targets, const char *text, struct target *ret,
                        size_t *length);

/* linking.c: turns each `spec` into a template. Gives the indexes of the items, each after those
 * that it refers to; the caller frees them. Sets {id: node} in `strays` for ids that stay. */
size_t *import_link(struct imported_list *list, json_t *strays) NEVER_NULL;
/* A new string that a template reads as exactly this text. */
json_t *import_literal(const char *text);
/* Whether a name that has reached this place in a text goes on. */
bool import_continues_name(const char *at);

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
