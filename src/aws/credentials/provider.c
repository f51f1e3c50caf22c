#include "aws/credentials/provider.h"

#include "aws/credentials/sources.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/single_flight.h"
#include "base/text.h"

#include <sys/param.h>

enum {
    RENEWAL_LEAD_MS = 15 * 60 * 1000,
    LEAST_USEFUL_LIFE_MS = 30 * 1000,
};

struct aws_provider {
    struct source source; /* borrows the next three */
    json_t *settings;
    char *region;
    char *origin;

    struct single_flight renewing;
    pthread_mutex_t mutex; /* guards the rest */
    struct aws_credentials cached;
    int64_t renewal_ms; /* by AWS's clock */
};

struct aws_provider *aws_provider_new(const struct source *source)
{
    struct aws_provider *provider = NEW(struct aws_provider);
    provider->source = *source;
    provider->settings = json_share(source->settings);
    provider->source.region = provider->region = text_copy(source->region);
    provider->source.origin = provider->origin = source->origin ? text_copy(source->origin) : NULL;
    provider->renewing = (struct single_flight)SINGLE_FLIGHT_INITIALIZER;
    pthread_mutex_init(&provider->mutex, NULL);
    return provider;
}

struct aws_provider *aws_provider_for_role(struct aws_provider *base, const char *arn)
{
    json_auto_t *settings = json_pack("{s:s}", "role_arn", arn);
    return aws_provider_new(&(struct source){
        .fetch = fetch_by_assuming_role,
        .session = base->source.session,
        .settings = settings,
        .base = base,
        .region = base->region,
    });
}

void aws_provider_free(struct aws_provider *provider)
{
    if (provider->source.owns_base)
        aws_provider_free(provider->source.base);
    aws_credentials_release(&provider->cached);
    single_flight_release(&provider->renewing);
    pthread_mutex_destroy(&provider->mutex);
    json_decref(provider->settings);
    free(provider->region);
    free(provider->origin);
    free(provider);
}

static int64_t life_left_ms(const struct aws_provider *provider)
{
    return provider->cached.expires_ms - aws_session_now_ms(provider->source.session);
}

/* Short-lived credentials are kept for half of what is left, so as not to be fetched every time. */
static void schedule_renewal(struct aws_provider *provider)
{
    int64_t lead_ms = MIN(RENEWAL_LEAD_MS, life_left_ms(provider) / 2);
    provider->renewal_ms = provider->cached.expires_ms - lead_ms;
}

static bool is_due(struct aws_provider *provider)
{
    WITH_LOCK(&provider->mutex);
    if (!provider->cached.access_key_id)
        return true;
    return provider->cached.expires_ms &&
           aws_session_now_ms(provider->source.session) >= provider->renewal_ms;
}

static void recast_error(const struct aws_provider *provider, struct error *err)
{
    bool may_pass = err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_UNCERTAIN;
    err->kind = may_pass ? ERROR_UNAVAILABLE : ERROR_CREDENTIALS;
    err->code[0] = '\0';
    if (provider->origin)
        error_format_context(err, "%s", provider->origin);
}

static bool renew_if_due(void *context, const char *key, struct error *err)
{
    struct aws_provider *provider = context;
    if (!is_due(provider))
        return true;
    struct aws_credentials fresh = {0};
    bool is_fetched = provider->source.fetch(&provider->source, &fresh, err);

    WITH_LOCK(&provider->mutex);
    if (is_fetched) {
        aws_credentials_release(&provider->cached);
        provider->cached = fresh;
    } else if (life_left_ms(provider) < LEAST_USEFUL_LIFE_MS) {
        recast_error(provider, err);
        return false;
    }
    schedule_renewal(provider);
    return true;
}

bool aws_provider_get(struct aws_provider *provider, struct aws_credentials *ret, struct error *err)
{
    /* Goes round again only if another thread has just discarded the credentials. */
    while (!is_due(provider) ||
           single_flight_do(&provider->renewing, "", renew_if_due, provider, NULL, err)) {
        WITH_LOCK(&provider->mutex);
        if (provider->cached.access_key_id) {
            *ret = aws_credentials_copy(&provider->cached);
            return true;
        }
    }
    return false;
}

bool aws_provider_discard(struct aws_provider *provider, const struct aws_credentials *credentials)
{
    WITH_LOCK(&provider->mutex);
    if (text_equal(provider->cached.session_token, credentials->session_token))
        aws_credentials_release(&provider->cached);
    return provider->source.fetch != fetch_from_environment &&
           provider->source.fetch != fetch_from_profile;
}
