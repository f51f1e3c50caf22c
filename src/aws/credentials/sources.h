/* The sources of credentials, each a `fetch` of struct source. Private to credentials/. */
#pragma once
#include "aws/credentials/provider.h"

/* keys.c */
bool fetch_from_environment(const struct source *source, struct aws_credentials *ret,
                            struct error *err);
bool fetch_from_profile(const struct source *source, struct aws_credentials *ret,
                        struct error *err);

/* role.c */
bool fetch_by_assuming_role(const struct source *source, struct aws_credentials *ret,
                            struct error *err);
bool fetch_by_web_identity(const struct source *source, struct aws_credentials *ret,
                           struct error *err);

/* process.c */
bool fetch_from_process(const struct source *source, struct aws_credentials *ret,
                        struct error *err);

/* sso.c */
bool fetch_from_sso(const struct source *source, struct aws_credentials *ret, struct error *err);

/* metadata.c */
bool fetch_from_container(const struct source *source, struct aws_credentials *ret,
                          struct error *err);
bool fetch_from_instance(const struct source *source, struct aws_credentials *ret,
                         struct error *err);

/* keys.c: a token kept in a file, without the line end. It is read each time, as it rotates. */
bool read_token_file(const char *path, struct buffer *out, struct error *err) MUST_CHECK;
