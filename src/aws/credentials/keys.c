/* Secrets that are simply written down. */
#include "aws/credentials/sources.h"
#include "base/file.h"

#include <ctype.h>

enum { TOKEN_LIMIT = 1 << 20 };

bool fetch_from_environment(const struct source *source, struct aws_credentials *ret,
                            struct error *err)
{
    static const struct credential_names names = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                                  "AWS_SESSION_TOKEN", NULL};
    const char *const variables[] = {names.access_key_id, names.secret_access_key,
                                     names.session_token};
    json_auto_t *values = json_object();
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        json_object_set_new(values, variables[i], json_string_nocheck(aws_getenv(variables[i])));
    return aws_credentials_take(values, &names, ret, err);
}

bool fetch_from_profile(const struct source *source, struct aws_credentials *ret, struct error *err)
{
    static const struct credential_names names = {"aws_access_key_id", "aws_secret_access_key",
                                                  "aws_session_token", NULL};
    return aws_credentials_read(source->settings, &names, ret, err);
}

bool read_token_file(const char *path, struct buffer *out, struct error *err)
{
    AUTO_FREE char *expanded = aws_expand_path(path);
    if (!file_read(expanded, TOKEN_LIMIT, out, err))
        return false;
    while (out->length && isspace((unsigned char)out->data[out->length - 1]))
        buffer_truncate(out, out->length - 1);
    return out->length || error_set(err, ERROR_CREDENTIALS, "the token file %s is empty", path);
}
