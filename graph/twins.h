/* An AWS object can be written as an ACK kind or as a Cloud Control type. Each is the other's twin.
 */
#pragma once
#include <jansson.h>
#include <stdbool.h>

/* For a Cloud Control type, {apiVersion, kind, isPart?} of its ACK kind, whether or not ACK has
 * one; else NULL. With isPart, ACK has it as a field of that kind. It is {} for a type that can
 * make objects of any kind. The caller owns it. */
json_t *twin_in_ack(const char *api_version, const char *kind);
/* Whether an object of the one kind may be one of the other too. One of them is Cloud Control's. */
bool kinds_are_twins(const char *api_version, const char *kind, const char *other_version,
                     const char *other_kind);
