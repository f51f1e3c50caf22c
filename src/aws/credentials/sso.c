/* IAM Identity Center, by the token that `aws sso login` leaves in its cache. */
#include "aws/credentials/sources.h"
#include "aws/exchange.h"
#include "aws/timestamp.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wipe.h"

#include <openssl/sha.h>

enum { RENEWAL_LEAD_SECONDS = 5 * 60, LONGEST_LIFE_SECONDS = 366 * 24 * 3600 };

struct sign_in {
    struct aws_session *session;
    const char *region; /* borrowed from the settings */
    char *cache_path;
    json_t *cached;
};

static void sign_in_release(struct sign_in *sign_in)
{
    json_wipe_strings(sign_in->cached);
    json_decref(sign_in->cached);
    free(sign_in->cache_path);
}

static bool ask_to_sign_in(struct error *err)
{
    return error_hint(err, "sign in with `aws sso login`");
}

static bool require(const json_t *section, const char *key, struct error *err)
{
    return json_at(section, key) || error_set(err, ERROR_CREDENTIALS, "%s is missing", key);
}

static bool locate_cache(const struct source *source, struct sign_in *sign_in, struct error *err)
{
    const char *name = json_text_at(source->settings, "sso_session");
    const json_t *portal =
        name ? aws_settings_section(&source->session->settings, "sso-session", name)
             : source->settings;
    if (!portal)
        return error_set(err, ERROR_CREDENTIALS, "there is no [sso-session %s]", name);
    if (!require(portal, "sso_start_url", err) || !require(portal, "sso_region", err) ||
        !require(source->settings, "sso_account_id", err) ||
        !require(source->settings, "sso_role_name", err))
        return false;

    const char *key = name ? name : json_text_at(portal, "sso_start_url");
    uint8_t digest[SHA_DIGEST_LENGTH];
    SHA1((const uint8_t *)key, strlen(key), digest);
    AUTO_FREE char *hex = hex_encode(digest, sizeof digest);
    AUTO_FREE char *path = text_format("~/.aws/sso/cache/%s.json", hex);
    sign_in->cache_path = aws_expand_path(path);
    sign_in->region = json_text_at(portal, "sso_region");
    return true;
}

static bool read_cache(struct sign_in *sign_in, struct error *err)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};
    if (!read_token_file(sign_in->cache_path, &text, err)) {
        if (err->kind == ERROR_ABSENT)
            error_format(err, ERROR_CREDENTIALS, "there is no SSO session");
        return ask_to_sign_in(err);
    }
    sign_in->cached = json_loads(text.data, 0, NULL);
    if (json_text_at(sign_in->cached, "accessToken"))
        return true;
    error_format(err, ERROR_CREDENTIALS, "%s holds no SSO token", sign_in->cache_path);
    return ask_to_sign_in(err);
}

static int64_t now_seconds(const struct sign_in *sign_in)
{
    return aws_session_now_ms(sign_in->session) / 1000;
}

static int64_t seconds_left(const struct sign_in *sign_in)
{
    int64_t expiry;
    bool is_known = timestamp_parse(json_text_at(sign_in->cached, "expiresAt"), &expiry);
    return is_known ? expiry - now_seconds(sign_in) : 0;
}

static bool call_portal(const struct sign_in *sign_in, const char *service, const char *operation,
                        const json_t *input, json_t **ret, struct error *err)
{
    const struct aws_request request = {.scope.region = sign_in->region,
                                        .service = service,
                                        .operation = operation,
                                        .input = input};
    return aws_exchange(sign_in->session, NULL, NULL, &request, ret, err);
}

/* The cache is written back, as the AWS CLI needs the refresh token that replaces the one spent. */
static bool renew_token(struct sign_in *sign_in, struct error *err)
{
    json_t *cached = sign_in->cached;
    json_auto_t *input =
        json_pack("{s:s, s:O*, s:O*, s:O*}", "grantType", "refresh_token", "clientId",
                  json_at(cached, "clientId"), "clientSecret", json_at(cached, "clientSecret"),
                  "refreshToken", json_at(cached, "refreshToken"));
    json_auto_t *output = NULL;
    if (!call_portal(sign_in, "sso-oidc", "CreateToken", input, &output, err))
        return false;
    json_int_t life = json_integer_value(json_at(output, "expiresIn"));
    if (!json_at(output, "accessToken") || life <= 0 || life > LONGEST_LIFE_SECONDS)
        return error_set(err, ERROR_CREDENTIALS, "sso-oidc CreateToken: the reply holds no token");

    AUTO_FREE char *expiry = timestamp_format(now_seconds(sign_in) + life, TIMESTAMP_ISO8601);
    json_put(cached, "expiresAt", json_string(expiry));
    json_put(cached, "accessToken", json_share(json_at(output, "accessToken")));
    if (json_at(output, "refreshToken"))
        json_put(cached, "refreshToken", json_share(json_at(output, "refreshToken")));
    AUTO_WIPE char *text = json_canonical(cached);
    return file_replace(sign_in->cache_path, text, strlen(text), err);
}

static bool keep_token_fresh(struct sign_in *sign_in, struct error *err)
{
    bool is_renewable = json_at(sign_in->cached, "refreshToken") != NULL;
    if (is_renewable && seconds_left(sign_in) < RENEWAL_LEAD_SECONDS && renew_token(sign_in, err))
        return true;
    if (seconds_left(sign_in) > 0)
        return true;
    if (is_renewable)
        error_format_context(err, "the SSO session has expired");
    else
        error_format(err, ERROR_CREDENTIALS, "the SSO session has expired");
    return ask_to_sign_in(err);
}

bool fetch_from_sso(const struct source *source, struct aws_credentials *ret, struct error *err)
{
    static const struct credential_names names = {"accessKeyId", "secretAccessKey", "sessionToken",
                                                  NULL};
    CLEANUP(sign_in_release) struct sign_in sign_in = {.session = source->session};
    if (!locate_cache(source, &sign_in, err) || !read_cache(&sign_in, err) ||
        !keep_token_fresh(&sign_in, err))
        return false;

    json_auto_t *input =
        json_pack("{s:O, s:O, s:O}", "accountId", json_at(source->settings, "sso_account_id"),
                  "roleName", json_at(source->settings, "sso_role_name"), "accessToken",
                  json_at(sign_in.cached, "accessToken"));
    json_auto_t *output = NULL;
    if (!call_portal(&sign_in, "sso", "GetRoleCredentials", input, &output, err))
        return text_equal(err->code, "UnauthorizedException") && ask_to_sign_in(err);
    if (!aws_credentials_take(json_at(output, "roleCredentials"), &names, ret, err))
        return false;
    ret->expires_ms = json_integer_value(json_at(output, "roleCredentials.expiration"));
    return true;
}
