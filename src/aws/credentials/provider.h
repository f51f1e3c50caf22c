/* A source of credentials behind a cache that renews them before they expire. Safe on several
 * threads: one fetches while the others wait. */
#pragma once
#include "aws/credentials/credentials.h"
#include "aws/session.h"

struct aws_provider;

/* What a source has to go by. */
struct source {
    bool (*fetch)(const struct source *source, struct aws_credentials *ret, struct error *err);
    struct aws_session *session;
    const json_t *settings;    /* under the names that a profile has for them; may be NULL */
    struct aws_provider *base; /* whose credentials assume the role; or NULL */
    bool owns_base;
    const char *region; /* of STS */
    const char *origin; /* for errors: `AWS profile "ci"`. NULL if they need no such prefix */
};

/* Copies the source, its settings and texts included. Fetches nothing yet. */
struct aws_provider *aws_provider_new(const struct source *source) NEVER_NULL;
/* Assumes a role with the credentials of `base`, which must outlive the result. */
struct aws_provider *aws_provider_for_role(struct aws_provider *base, const char *arn) NEVER_NULL;
void aws_provider_free(struct aws_provider *provider);
DEFINE_CLEANUP(struct aws_provider, aws_provider_free)

/* Gives the caller a copy. An error is ERROR_CREDENTIALS, or ERROR_UNAVAILABLE if it may pass, and
 * has no code, so that it is never taken for the answer to the call that needed them. */
bool aws_provider_get(struct aws_provider *provider, struct aws_credentials *ret, struct error *err)
    MUST_CHECK;
/* Reports that AWS holds these to have expired. False if asking the source again cannot help. */
bool aws_provider_discard(struct aws_provider *provider, const struct aws_credentials *credentials);
