#include "aws/client.h"

#include "aws/credentials/chain.h"
#include "aws/endpoint.h"
#include "aws/exchange.h"
#include "aws/partition.h"
#include "aws/signer.h"
#include "base/digest.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/single_flight.h"
#include "base/text.h"

#include <string.h>

/* As the AWS CLI sends it. EKS takes no notice, and accepts a token for 15 minutes. */
enum { EKS_TOKEN_STATED_SECONDS = 60 };

/* Someone to act as: the client's own credentials, or a role assumed from another actor. */
struct actor {
    struct actor *base;
    char *role;
    struct aws_provider *provider;

    struct single_flight identifying;
    char *_Atomic account; /* NULL while it is not known; set after the next two */
    char *arn;
    char *partition;
};

struct aws_client {
    char *profile;
    char *region;
    json_t *role;

    pthread_mutex_t mutex; /* guards the rest; what they point at stays for the client's life */
    struct aws_session *session;
    struct actor **actors;
    size_t actor_count;
};

/* A scope, resolved. Everything is borrowed. */
struct footing {
    struct aws_session *session;
    struct actor *actor;
    const char *region;
};

struct aws_client *aws_client_new(const struct aws_options *options)
{
    struct aws_client *client = NEW(struct aws_client);
    client->profile = options && options->profile ? text_copy(options->profile) : NULL;
    client->region = options && options->region ? text_copy(options->region) : NULL;
    client->role = options ? json_string(options->role) : NULL;
    pthread_mutex_init(&client->mutex, NULL);
    return client;
}

static void actor_free(struct actor *actor)
{
    aws_provider_free(actor->provider);
    single_flight_release(&actor->identifying);
    free(actor->role);
    free(actor->account);
    free(actor->arn);
    free(actor->partition);
    free(actor);
}

void aws_client_free(struct aws_client *client)
{
    for (size_t i = 0; i < client->actor_count; i++)
        actor_free(client->actors[i]);
    free(client->actors);
    aws_session_free_at(&client->session);
    pthread_mutex_destroy(&client->mutex);
    json_decref(client->role);
    free(client->profile);
    free(client->region);
    free(client);
}

/* These, down to find_footing, need the client's mutex. */
static bool open_session(struct aws_client *client, struct error *err)
{
    const struct aws_options options = {client->profile, client->region, NULL};
    return client->session || aws_session_open(&options, &client->session, err);
}

static bool choose_region(const struct aws_session *session, const char *wanted, const char **ret,
                          struct error *err)
{
    const char *region = wanted ? wanted : session->settings.region;
    if (!region) {
        error_format(err, ERROR_CREDENTIALS, "no AWS region is set");
        return error_hint(err, "pass --region, set AWS_REGION, or give the profile a region");
    }
    if (!aws_region_check(region, err))
        return false;
    *ret = region;
    return true;
}

static struct actor *add_actor(struct aws_client *client, struct aws_provider *provider)
{
    struct actor *actor = NEW(struct actor);
    actor->provider = provider;
    actor->identifying = (struct single_flight)SINGLE_FLIGHT_INITIALIZER;
    *APPEND(client->actors, client->actor_count) = actor;
    return actor;
}

static bool assume(struct aws_client *client, const json_t *role, struct footing *footing,
                   struct error *err)
{
    const char *arn = json_string_value(role);
    if (!text_starts_with(arn, "arn:"))
        return error_set(err, ERROR_INVALID, "\"%s\" is not the ARN of a role", arn ? arn : "");
    struct actor *base = footing->actor;
    for (size_t i = 0; i < client->actor_count; i++) {
        footing->actor = client->actors[i];
        if (footing->actor->base == base && text_equal(footing->actor->role, arn))
            return true;
    }
    footing->actor = add_actor(client, aws_provider_for_role(base->provider, arn));
    footing->actor->base = base;
    footing->actor->role = text_copy(arn);
    return true;
}

static bool find_footing(struct aws_client *client, const struct aws_scope *scope,
                         struct footing *ret, struct error *err)
{
    WITH_LOCK(&client->mutex);
    if (!open_session(client, err) ||
        !choose_region(client->session, scope ? scope->region : NULL, &ret->region, err))
        return false;
    if (!client->actor_count) {
        struct aws_provider *provider = NULL;
        if (!aws_provider_find(client->session, ret->region, &provider, err))
            return false;
        add_actor(client, provider);
    }
    ret->session = client->session;
    ret->actor = client->actors[0];
    if (client->role && !assume(client, client->role, ret, err))
        return false;

    const json_t *roles = scope ? scope->roles : NULL;
    if (roles && !json_is_null(roles) && !json_is_array(roles))
        return assume(client, roles, ret, err);
    for (size_t i = 0; i < json_array_size(roles); i++)
        if (!assume(client, json_array_get(roles, i), ret, err))
            return false;
    return true;
}

static bool call_from(const struct footing *footing, const struct aws_request *request,
                      json_t **ret, struct error *err)
{
    struct aws_request placed = *request;
    placed.scope.region = footing->region;
    const struct actor *actor = footing->actor;
    /* Until STS has named the account, each role is paced by itself. */
    const char *account = actor->account;
    return aws_exchange(footing->session, actor->provider, account ? account : actor->role, &placed,
                        ret, err);
}

bool aws_call(struct aws_client *client, const struct aws_request *request, json_t **ret,
              struct error *err)
{
    struct footing footing;
    return find_footing(client, &request->scope, &footing, err) &&
           call_from(&footing, request, ret, err);
}

bool aws_default_region(struct aws_client *client, const char **ret, struct error *err)
{
    WITH_LOCK(&client->mutex);
    return open_session(client, err) && choose_region(client->session, NULL, ret, err);
}

static bool identify(void *context, const char *key, struct error *err)
{
    const struct footing *footing = context;
    if (footing->actor->account)
        return true;
    const struct aws_request request = {.service = "sts", .operation = "GetCallerIdentity"};
    json_auto_t *identity = NULL;
    if (!call_from(footing, &request, &identity, err))
        return false;
    const char *account = json_text_at(identity, "Account");
    const char *arn = json_text_at(identity, "Arn");
    if (!account || !text_starts_with(arn, "arn:"))
        return error_set(err, ERROR_FAILED, "sts GetCallerIdentity: the reply names no account");

    const char *partition = arn + strlen("arn:");
    footing->actor->arn = text_copy(arn);
    footing->actor->partition = text_copy_part(partition, strcspn(partition, ":"));
    footing->actor->account = text_copy(account);
    return true;
}

bool aws_caller(struct aws_client *client, const struct aws_scope *scope, struct aws_caller *ret,
                struct error *err)
{
    struct footing footing;
    if (!find_footing(client, scope, &footing, err))
        return false;
    struct actor *actor = footing.actor;
    if (!single_flight_do(&actor->identifying, "", identify, &footing, NULL, err))
        return false;
    *ret = (struct aws_caller){actor->account, actor->partition, actor->arn};
    return true;
}

static char *eks_token_of(const char *url)
{
    AUTO_FREE char *encoded = base64_encode(url, strlen(url));
    base64_make_url_safe(encoded);
    return text_format("k8s-aws-v1.%s", encoded);
}

static bool presign(struct aws_client *client, const struct aws_scope *scope,
                    const char *service_name, const char *bucket, struct aws_message *message,
                    int seconds, char **ret, struct error *err)
{
    const struct aws_service *service = aws_service_find(service_name);
    struct footing footing;
    AUTO_ENDPOINT endpoint = {0};
    AUTO_CREDENTIALS credentials = {0};
    if (!find_footing(client, scope, &footing, err) ||
        !aws_endpoint_resolve(&footing.session->settings, service, footing.region, &endpoint,
                              err) ||
        !aws_provider_get(footing.actor->provider, &credentials, err))
        return false;
    aws_endpoint_address(&endpoint, bucket, message);
    const struct aws_signer signer = {&credentials, endpoint.signing_region, service->signing_name,
                                      aws_session_now_ms(footing.session) / 1000};
    aws_presign(&signer, message, seconds);
    *ret = aws_message_url(message, endpoint.url.scheme);
    return true;
}

bool aws_eks_token(struct aws_client *client, const struct aws_scope *scope, const char *cluster,
                   char **ret, struct error *err)
{
    AUTO_MESSAGE message = {.method = "GET"};
    buffer_add_char(&message.path, '/');
    url_add_parameter(&message.query, "Action", "GetCallerIdentity");
    url_add_parameter(&message.query, "Version", aws_service_find("sts")->version);
    aws_message_set_header(&message, "x-k8s-aws-id", cluster);
    AUTO_FREE char *url = NULL;
    if (!presign(client, scope, "sts", NULL, &message, EKS_TOKEN_STATED_SECONDS, &url, err))
        return false;
    *ret = eks_token_of(url);
    return true;
}

bool aws_presign_put(struct aws_client *client, const struct aws_scope *scope, const char *bucket,
                     const char *key, int seconds, char **ret, struct error *err)
{
    AUTO_MESSAGE message = {.method = "PUT"};
    buffer_printf(&message.path, "/%s/%s", bucket, key);
    return presign(client, scope, "s3", bucket, &message, seconds, ret, err);
}
