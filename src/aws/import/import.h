/* Describes objects that exist as the nodes of a ResourceGraph that adopts them. It only reads.
 *
 * A subject is a JSON object that says which object is meant:
 *
 *   {text: "KIND/ID"} or {type: "KIND", fields: adoption fields}
 *   region?   where it is, if that may not be the default one
 *   label?    what its node is named for
 *   arn?      its ARN by some other record; a namesake elsewhere is then not taken for it
 *   origin?   what messages call it
 *   manager?, managedBy?   as aws_discover() gives them
 *
 * Reading gives it `id` and `arn`, or else `error` as from error_to_json(). One with an `error`,
 * whoever set that, is left out. */
#pragma once
#include "aws/discover/discover.h"

struct import_options {
    struct aws_drivers drivers;
    bool pins_regions;     /* the default region is written too */
    const json_t *secrets; /* texts that no node may have; may be NULL */
    unsigned parallelism;
    /* Optional. Called from any thread, one at a time. */
    void (*progress)(void *context, size_t objects, const char *kind);
    void *context;
};

struct import;

/* Borrows what the options point to. */
struct import *import_new(const struct import_options *options) NEVER_NULL;
void import_free(struct import *import);
DEFINE_CLEANUP(struct import, import_free)

/* Keeps the subjects. Fails only if no object could be read, as without credentials. */
bool import_read(struct import *import, json_t *subjects, struct error *err) MUST_CHECK;
/* Once, after the reads. Gives the nodes, each after those that it refers to, which the caller
 * owns. Appends texts to `warnings`. */
json_t *import_make_nodes(struct import *import, json_t *warnings) NEVER_NULL;

/* Sets the subject's `error`, unless it has one. */
void import_leave_out(json_t *subject, const char *format, ...) PRINTF_LIKE(2, 3);
/* Whether any text in the value holds one of the secrets. */
bool import_holds_secret(const json_t *value, const json_t *secrets);
