/* {{resolve:...}} in the properties of a template's resources. It is resolved after rendering,
 * since a function may have put it together. */
#pragma once
#include "driver/driver.h"

/* Replaces each in `fields`, which must be a deep copy. It does nothing for a stack
 * that was no template. Appends to `secret_paths` where it has done so; if that is NULL, it
 * resolves only plain parameters of Systems Manager. `direct` is from aws_driver_new(). */
bool resolve_dynamic_references(struct driver *direct, const struct call *call, json_t *fields,
                                json_t *secret_paths, struct error *err) MUST_CHECK;
/* Appends the IAM actions that those in a manifest need. */
void dynamic_references_need(const json_t *manifest, json_t *actions);
