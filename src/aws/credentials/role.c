/* Roles, assumed through STS. */
#include "aws/credentials/sources.h"
#include "aws/exchange.h"
#include "base/json.h"
#include "base/wipe.h"

/* `input` has what is special to the operation, and gains the rest. */
static bool assume(const struct source *source, const char *operation, json_t *input,
                   struct aws_credentials *ret, struct error *err)
{
    static const struct credential_names names = {"AccessKeyId", "SecretAccessKey", "SessionToken",
                                                  "Expiration"};
    const char *arn = json_text_at(source->settings, "role_arn");
    const char *session_name = json_text_at(source->settings, "role_session_name");
    const char *duration = json_text_at(source->settings, "duration_seconds");
    json_auto_t *seconds = duration ? json_loads(duration, JSON_DECODE_ANY, NULL) : NULL;
    if (duration && !json_is_integer(seconds))
        return error_set(err, ERROR_CREDENTIALS, "duration_seconds is not a whole number");
    json_put(input, "RoleArn", json_string(arn));
    json_put(input, "RoleSessionName", json_string(session_name ? session_name : "stackctl"));
    json_put(input, "DurationSeconds", json_incref(seconds));

    const struct aws_request request = {
        .scope.region = source->region, .service = "sts", .operation = operation, .input = input};
    json_auto_t *output = NULL;
    if (!aws_exchange(source->session, source->base, NULL, &request, &output, err) ||
        !aws_credentials_take(json_at(output, "Credentials"), &names, ret, err))
        return error_wrap(err, "cannot assume %s", arn);
    return true;
}

bool fetch_by_assuming_role(const struct source *source, struct aws_credentials *ret,
                            struct error *err)
{
    json_auto_t *input =
        json_pack("{s:O*}", "ExternalId", json_at(source->settings, "external_id"));
    return assume(source, "AssumeRole", input, ret, err);
}

bool fetch_by_web_identity(const struct source *source, struct aws_credentials *ret,
                           struct error *err)
{
    if (!json_at(source->settings, "role_arn"))
        return error_set(err, ERROR_CREDENTIALS,
                         "a web identity token is given, but no AWS_ROLE_ARN or role_arn");
    CLEANUP(buffer_wipe) struct buffer token = {0};
    if (!read_token_file(json_text_at(source->settings, "web_identity_token_file"), &token, err))
        return false;
    json_auto_t *input = json_object();
    json_put(input, "WebIdentityToken", json_string(token.data));
    return assume(source, "AssumeRoleWithWebIdentity", input, ret, err);
}
