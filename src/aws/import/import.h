/* Describes objects that exist as the nodes of a ResourceGraph that adopts them. It only reads. */
#pragma once
#include "driver/driver.h"

/* `driver` is from aws_driver_new(), and `subjects` are texts of the form KIND/ID. Gives the nodes,
 * each after those that it refers to, which the caller owns; NULL if any subject fails. Appends
 * to `errors` as error_to_json(), and to `warnings` as texts. */
json_t *aws_import(struct driver *driver, const json_t *subjects, json_t *errors, json_t *warnings);
/* The same for a driver from cc_driver_new(), and subjects of the form TYPE/IDENTIFIER. Appends to
 * `nodes`. */
bool aws_import_types(struct driver *driver, const json_t *subjects, json_t *nodes, json_t *errors,
                      json_t *warnings) MUST_CHECK;
