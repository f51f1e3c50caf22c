/* One operation from input to output: encode, sign, send, and try again. Both the client and the
 * sources of credentials call AWS this way. */
#pragma once
#include "aws/credentials/provider.h"

/* As aws_call, but the request must name its region, and its roles are not looked at: `provider`
 * signs it, and may be NULL for an operation that takes no signature. Calls for one `account` are
 * paced together; NULL stands for one that is not known. */
bool aws_exchange(struct aws_session *session, struct aws_provider *provider, const char *account,
                  const struct aws_request *request, json_t **ret, struct error *err) MUST_CHECK;
