/* Signature Version 4. A message must have its host header before it is signed. */
#pragma once
#include "aws/credentials/credentials.h"
#include "aws/message.h"

/* Everything is borrowed. */
struct aws_signer {
    const struct aws_credentials *credentials;
    const char *region;
    const char *service; /* its signing name */
    int64_t seconds;     /* the present, since the Unix epoch */
};

/* Adds the headers that sign all the others, the path, the query and the body. */
void aws_sign(const struct aws_signer *signer, struct aws_message *message);
/* Puts the signature in the query, so that whoever has the URL can make the request. */
void aws_presign(const struct aws_signer *signer, struct aws_message *message, int valid_seconds);

/* The stages on the way. The caller frees each result. */
char *aws_canonical_request(const struct aws_signer *signer, const struct aws_message *message)
    NEVER_NULL;
char *aws_string_to_sign(const struct aws_signer *signer, const char *canonical_request) NEVER_NULL;
char *aws_signature(const struct aws_signer *signer, const char *string_to_sign) NEVER_NULL;
