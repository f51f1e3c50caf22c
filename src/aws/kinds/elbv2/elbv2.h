/* What the kinds of Elastic Load Balancing have in common. */
#pragma once
#include "aws/driver/table.h"

extern const struct aws_tagging elbv2_tagging;

/* The setting for an object's attributes. `object` is the word in the operations' names, and
 * `target` the binding that names the object. */
#define ELBV2_ATTRIBUTES(object, target)                                                           \
    {                                                                                              \
        .get = CALL("Describe" object "Attributes", target, .gives = "attributes"),                \
        .put = CALL("Modify" object "Attributes", target " attributes"),                           \
    }

/* The `run` of a create. The parts of a gateway balancer may take no tags at first, and the engine
 * then marks them afterwards. */
bool elbv2_create(struct aws_task *task, json_t *request, json_t **reply, struct error *err);
