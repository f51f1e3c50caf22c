/* What an edit of a definition would do to its instances. It writes nothing. */
#pragma once
#include "controller/controller.h"

/* Gives {name, plans: [report], kept: [{name, reason}], refusal?}, which the caller owns. A report
 * is that of report_to_json(), named NAMESPACE/NAME. `kept` are the instances that a rollout passes
 * over, and `refusal` is the error with which the controller would refuse the edit. It acts as kro
 * if the live definition has kro's finalizer. Errors are appended to `errors`. */
bool controller_preview(const struct controller_options *options, const json_t *definition,
                        json_t **ret, json_t *errors) MUST_CHECK;
