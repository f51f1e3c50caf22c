#include "aws/credentials/credentials.h"

#include "aws/timestamp.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wipe.h"

#include <ctype.h>

static bool check_part(const json_t *object, const char *name, bool is_required, struct error *err)
{
    const char *text = json_text_at(object, name);
    if (is_required && (!text || !*text))
        return error_set(err, ERROR_CREDENTIALS, "%s is missing", name);
    for (; text && *text; text++)
        if (!isgraph((unsigned char)*text))
            return error_set(err, ERROR_CREDENTIALS, "%s holds a space or a stray character", name);
    return true;
}

static char *copy_unless_empty(const char *text)
{
    return text && *text ? text_copy(text) : NULL;
}

bool aws_credentials_read(const json_t *object, const struct credential_names *names,
                          struct aws_credentials *ret, struct error *err)
{
    if (!check_part(object, names->access_key_id, true, err) ||
        !check_part(object, names->secret_access_key, true, err) ||
        !check_part(object, names->session_token, false, err))
        return false;
    const json_t *expiry = names->expiry ? json_object_get(object, names->expiry) : NULL;
    int64_t seconds = 0;
    if (!json_is_blank(expiry) && !timestamp_parse(json_string_value(expiry), &seconds))
        return error_set(err, ERROR_CREDENTIALS, "%s is not a time", names->expiry);

    *ret = (struct aws_credentials){
        .access_key_id = copy_unless_empty(json_text_at(object, names->access_key_id)),
        .secret_access_key = copy_unless_empty(json_text_at(object, names->secret_access_key)),
        .session_token = copy_unless_empty(json_text_at(object, names->session_token)),
        .expires_ms = seconds * 1000,
    };
    return true;
}

bool aws_credentials_take(json_t *object, const struct credential_names *names,
                          struct aws_credentials *ret, struct error *err)
{
    bool is_read = aws_credentials_read(object, names, ret, err);
    json_wipe_strings(object);
    return is_read;
}

struct aws_credentials aws_credentials_copy(const struct aws_credentials *credentials)
{
    return (struct aws_credentials){
        .access_key_id = copy_unless_empty(credentials->access_key_id),
        .secret_access_key = copy_unless_empty(credentials->secret_access_key),
        .session_token = copy_unless_empty(credentials->session_token),
        .expires_ms = credentials->expires_ms,
    };
}

void aws_credentials_release(struct aws_credentials *credentials)
{
    free(credentials->access_key_id);
    text_wipe_at(&credentials->secret_access_key);
    text_wipe_at(&credentials->session_token);
    *credentials = (struct aws_credentials){0};
}
