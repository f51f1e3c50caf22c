/* The driver for AWS's Cloud Control API, which provisions a type by its published schema. */
#pragma once
#include "driver/driver.h"

/* Borrows `direct`, from aws_driver_new(), and acts as whoever that does. With a `refusal`, which
 * is a constant hint, it makes and changes nothing, but still reads and deletes what is recorded.
 */
struct driver *cc_driver_new(struct driver *direct, const char *refusal) NEVER_NULL;
void cc_driver_free(struct driver *driver);
DEFINE_CLEANUP(struct driver, cc_driver_free)

/* What `list_kinds` says of one type, such as "AWS::ECS::Service", in any case. The caller owns it.
 * ERROR_INVALID with a suggestion if there is none. */
bool cc_describe_type(const char *type, json_t **ret, struct error *err) MUST_CHECK;
/* The types by that kind of name, which the caller owns. */
json_t *cc_type_names(void) NEVER_NULL;
/* The type that has the same objects as a kind of ACK's, which the caller frees; NULL if none has.
 */
char *cc_twin_of(const char *api_version, const char *kind);

struct aws_client;
/* Takes the type's present schema from CloudFormation's registry, and keeps it in the user's cache.
 */
bool cc_fetch_type(struct aws_client *client, const char *type, struct error *err) MUST_CHECK;
