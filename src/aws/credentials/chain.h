/* Chooses the source of credentials as the AWS CLI does: see docs/reference/credentials.md. */
#pragma once
#include "aws/credentials/provider.h"

/* Looks only at what is configured, and fetches nothing. So once a source is chosen, its failure is
 * an error and never a reason to act as someone else. STS is called in the default region, or in
 * `region` if there is none. */
bool aws_provider_find(struct aws_session *session, const char *region, struct aws_provider **ret,
                       struct error *err) MUST_CHECK;
