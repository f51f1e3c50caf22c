#include "aws/credentials/chain.h"

#include "aws/credentials/sources.h"
#include "base/json.h"
#include "base/text.h"

typedef bool fetcher(const struct source *source, struct aws_credentials *ret, struct error *err);

struct search {
    struct aws_session *session;
    const char *region;
    json_t *visited; /* the names of the profiles on the way here */
};

static bool from_profile(struct search *search, const char *name, struct aws_provider **ret,
                         struct error *err);

static struct aws_provider *provider_of(const struct search *search, struct source source)
{
    source.session = search->session;
    source.region = search->region;
    return aws_provider_new(&source);
}

static bool has_keys(const json_t *profile)
{
    return json_at(profile, "aws_access_key_id") || json_at(profile, "aws_secret_access_key");
}

static bool assumes_role(const json_t *profile)
{
    return json_at(profile, "role_arn") && !json_at(profile, "web_identity_token_file");
}

/* NULL if the profile has no credentials of its own. */
static fetcher *own_source_of(const json_t *profile)
{
    if (json_at(profile, "web_identity_token_file"))
        return fetch_by_web_identity;
    if (json_at(profile, "sso_account_id") || json_at(profile, "sso_role_name"))
        return fetch_from_sso;
    if (has_keys(profile))
        return fetch_from_profile;
    return json_at(profile, "credential_process") ? fetch_from_process : NULL;
}

static bool refuse_unsupported(const char *key, struct error *err)
{
    error_format(err, ERROR_CREDENTIALS, "%s is not supported", key);
    return error_hint(err, "use a profile with `credential_process = aws configure "
                           "export-credentials --profile NAME`");
}

static bool from_named_source(const struct search *search, const char *name,
                              struct aws_provider **ret, struct error *err)
{
    static const struct {
        const char *name;
        fetcher *fetch;
    } sources[] = {
        {"Environment", fetch_from_environment},
        {"EcsContainer", fetch_from_container},
        {"Ec2InstanceMetadata", fetch_from_instance},
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (!text_equal(sources[i].name, name))
            continue;
        *ret = provider_of(search, (struct source){.fetch = sources[i].fetch});
        return true;
    }
    return error_set(err, ERROR_CREDENTIALS,
                     "credential_source must be Environment, EcsContainer or Ec2InstanceMetadata");
}

static bool find_base_of_role(struct search *search, const json_t *profile,
                              struct aws_provider **ret, struct error *err)
{
    const char *source_profile = json_text_at(profile, "source_profile");
    const char *named_source = json_text_at(profile, "credential_source");
    if (json_at(profile, "mfa_serial"))
        return refuse_unsupported("mfa_serial", err);
    if (source_profile && !named_source)
        return from_profile(search, source_profile, ret, err);
    if (named_source && !source_profile)
        return from_named_source(search, named_source, ret, err);
    return error_set(err, ERROR_CREDENTIALS,
                     "role_arn needs either source_profile or credential_source");
}

static bool refuse_loop(const struct search *search, const char *name, struct error *err)
{
    AUTO_FREE char *path = json_strings_join(search->visited, " -> ");
    return error_set(err, ERROR_CREDENTIALS, "source_profile loops: %s -> %s", path, name);
}

static bool choose_source(struct search *search, const char *name, struct source *source,
                          struct error *err)
{
    const json_t *profile = source->settings;
    if (!profile)
        return error_set(err, ERROR_CREDENTIALS, "there is no such profile");
    /* A source profile lends its keys even if it names a role, so that it can be its own source. */
    if (json_array_size(search->visited) && has_keys(profile)) {
        source->fetch = fetch_from_profile;
        return true;
    }
    if (assumes_role(profile)) {
        if (json_strings_have(search->visited, name))
            return refuse_loop(search, name, err);
        json_array_append_new(search->visited, json_string_nocheck(name));
        source->fetch = fetch_by_assuming_role;
        source->owns_base = true;
        return find_base_of_role(search, profile, &source->base, err);
    }
    source->fetch = own_source_of(profile);
    if (source->fetch)
        return true;
    if (json_at(profile, "login_session"))
        return refuse_unsupported("login_session", err);
    return error_set(err, ERROR_CREDENTIALS, "it has no credentials");
}

static bool from_profile(struct search *search, const char *name, struct aws_provider **ret,
                         struct error *err)
{
    AUTO_FREE char *origin = text_format("AWS profile \"%s\"", name);
    struct source source = {
        .settings = aws_settings_section(&search->session->settings, "profile", name),
        .origin = origin,
    };
    if (!choose_source(search, name, &source, err))
        return error_wrap(err, "%s", origin);
    *ret = provider_of(search, source);
    return true;
}

static struct aws_provider *from_web_identity_variables(const struct search *search)
{
    static const char *const variables[][2] = {
        {"AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file"},
        {"AWS_ROLE_ARN", "role_arn"},
        {"AWS_ROLE_SESSION_NAME", "role_session_name"},
    };
    json_auto_t *settings = json_object();
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value =
            aws_setting(&search->session->settings, variables[i][0], variables[i][1]);
        json_put(settings, variables[i][1], json_string_nocheck(value));
    }
    return provider_of(search, (struct source){.fetch = fetch_by_web_identity,
                                               .settings = settings,
                                               .origin = "AWS_WEB_IDENTITY_TOKEN_FILE"});
}

/* NULL unless the environment has credentials that outrank the profile's. */
static struct aws_provider *from_environment(const struct search *search, const json_t *profile)
{
    if (search->session->settings.is_profile_forced)
        return NULL;
    if (aws_getenv("AWS_ACCESS_KEY_ID") || aws_getenv("AWS_SECRET_ACCESS_KEY"))
        return provider_of(search, (struct source){.fetch = fetch_from_environment,
                                                   .origin = "AWS credentials in the environment"});
    if (aws_getenv("AWS_WEB_IDENTITY_TOKEN_FILE") && !assumes_role(profile))
        return from_web_identity_variables(search);
    return NULL;
}

static struct aws_provider *from_platform(const struct search *search)
{
    bool is_in_container = aws_getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ||
                           aws_getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    fetcher *fetch = is_in_container ? fetch_from_container : fetch_from_instance;
    return provider_of(search, (struct source){.fetch = fetch});
}

bool aws_provider_find(struct aws_session *session, const char *region, struct aws_provider **ret,
                       struct error *err)
{
    const struct aws_settings *settings = &session->settings;
    const json_t *profile = aws_settings_section(settings, "profile", settings->profile_name);
    json_auto_t *visited = json_array();
    struct search search = {session, settings->region ? settings->region : region, visited};

    struct aws_provider *provider = from_environment(&search, profile);
    if (!provider &&
        (assumes_role(profile) || own_source_of(profile) || json_at(profile, "login_session")))
        return from_profile(&search, settings->profile_name, ret, err);
    *ret = provider ? provider : from_platform(&search);
    return true;
}
