#pragma once
#include "aws/import/terraform/terraform.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"

/* state.c: gives [{address, block, label, type, attributes, isDeposed?}] for the managed resource
 * instances of either format, and appends the sensitive texts to `secrets`. */
bool terraform_list_instances(const char *name, const char *bytes, size_t length, json_t **ret,
                              json_t *secrets, struct error *err) MUST_CHECK;

/* types.c */

struct terraform_type {
    const char *name;
    /* Forms of KIND/ID with attributes in braces, of which the first that has them all counts. */
    const char *subject;
    /* For a part of another object: `attribute=type` for each that may name its owner. */
    const char *owners;
};

/* NULL for a type that has no row. */
const struct terraform_type *terraform_type_named(const char *name);
