/* The keys of a table and of its indexes.
 *
 * The API keeps their types apart, in attributeDefinitions, where a change would pass for an
 * update. Fields carry each type inside its key instead, so that it counts as a change of key. */
#pragma once
#include "aws/driver/table.h"

/* Gives each key of the spec the attributeType that its attributeDefinitions have for it. */
void dynamodb_add_key_types(json_t *spec);
/* Takes them out again, anywhere in a request. */
void dynamodb_drop_key_types(json_t *request);
/* For a `check` hook: every key must be defined, and every definition be of a key. */
void dynamodb_check_keys(const json_t *spec, json_t *problems);
