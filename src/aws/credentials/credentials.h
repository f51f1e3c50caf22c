/* One set of AWS keys. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* Owns its members. Start it as {0}. */
struct aws_credentials {
    char *access_key_id;
    char *secret_access_key;
    char *session_token; /* NULL for long-term keys */
    int64_t expires_ms;  /* since the Unix epoch; 0 is never */
};

#define AUTO_CREDENTIALS CLEANUP(aws_credentials_release) struct aws_credentials

/* What a source calls each part. The expiry is a timestamp, and its name may be NULL. */
struct credential_names {
    const char *access_key_id;
    const char *secret_access_key;
    const char *session_token;
    const char *expiry;
};

/* Copies them out of an object. An error names a part and never shows one. */
bool aws_credentials_read(const json_t *object, const struct credential_names *names,
                          struct aws_credentials *ret, struct error *err) MUST_CHECK;
/* The same, and then wipes the object's strings. */
bool aws_credentials_take(json_t *object, const struct credential_names *names,
                          struct aws_credentials *ret, struct error *err) MUST_CHECK;
struct aws_credentials aws_credentials_copy(const struct aws_credentials *credentials);
/* Wipes the secrets. */
void aws_credentials_release(struct aws_credentials *credentials);
