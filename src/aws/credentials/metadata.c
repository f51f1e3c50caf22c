/* Credentials that the platform serves: to a container (ECS, EKS Pod Identity) or an instance. */
#include "aws/credentials/sources.h"
#include "base/text.h"
#include "base/wipe.h"
#include "net/http.h"
#include "net/retry.h"
#include "net/url.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#define ECS_HOST "169.254.170.2"
#define ROLES_PATH "/latest/meta-data/iam/security-credentials/"

enum {
    STATUS_OK = 200,
    STATUS_NOT_FOUND = 404,
    STATUS_TOO_MANY_REQUESTS = 429,
    STATUS_SERVER_ERROR = 500,
    CONNECT_TIMEOUT_MS = 1000,
    PROBE_TIMEOUT_MS = 2000,
    TIMEOUT_MS = 10000,
    REPLY_LIMIT = 1 << 20,
};

/* Never by way of a proxy, which would see the credentials or answer with its own. */
static struct http_request local_request(const char *url, const json_t *headers)
{
    return (struct http_request){.url = url,
                                 .headers = headers,
                                 .proxy = "",
                                 .connect_timeout_ms = CONNECT_TIMEOUT_MS,
                                 .timeout_ms = TIMEOUT_MS,
                                 .reply_limit = REPLY_LIMIT,
                                 .label = "credentials"};
}

static bool check_status(const struct http_reply *reply, struct error *err)
{
    bool may_pass =
        reply->status == STATUS_TOO_MANY_REQUESTS || reply->status >= STATUS_SERVER_ERROR;
    return reply->status == STATUS_OK ||
           error_set(err, may_pass ? ERROR_UNAVAILABLE : ERROR_CREDENTIALS,
                     "it answered with HTTP status %d", reply->status);
}

static bool ask(const struct http_request *request, struct http_reply *reply, struct error *err)
{
    struct retry retry = {.is_repeatable = true};
    do {
        retry_pace(&retry);
        if (http_send(request, reply, err) && check_status(reply, err))
            return true;
    } while (retry_again(&retry, setback_of(err), err));
    return false;
}

static bool ask_for_credentials(const char *url, const json_t *headers, struct aws_credentials *ret,
                                struct error *err)
{
    static const struct credential_names names = {"AccessKeyId", "SecretAccessKey", "Token",
                                                  "Expiration"};
    const struct http_request request = local_request(url, headers);
    AUTO_REPLY reply = {0};
    if (!ask(&request, &reply, err))
        return false;
    json_auto_t *document = json_loads(buffer_text(&reply.body), 0, NULL);
    buffer_wipe(&reply.body);
    return aws_credentials_take(document, &names, ret, err);
}

/* The hosts that the AWS SDKs trust with a container's token in the clear. */
static bool is_container_host(const char *host)
{
    static const char *const known[] = {"localhost", "[::1]", ECS_HOST, "169.254.170.23",
                                        "[fd00:ec2::23]"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(host, known[i]) == 0)
            return true;
    struct in_addr address;
    return inet_pton(AF_INET, host, &address) == 1 &&
           ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool container_url(char **ret, struct error *err)
{
    const char *relative = aws_getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *full = aws_getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (!relative && !full)
        return error_set(err, ERROR_CREDENTIALS, "no AWS_CONTAINER_CREDENTIALS_ variable is set");
    AUTO_FREE char *text =
        relative ? text_format("http://" ECS_HOST "%s", relative) : text_copy(full);
    AUTO_URL url = {0};
    if (!url_parse(text, &url) || !(text_equal(url.scheme, "https") || is_container_host(url.host)))
        return error_set(err, ERROR_CREDENTIALS,
                         "its URL must use https, or name loopback or the ECS or EKS agent");
    *ret = TAKE(text);
    return true;
}

static bool ask_container(struct aws_credentials *ret, struct error *err)
{
    AUTO_FREE char *url = NULL;
    const char *token_file = aws_getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    CLEANUP(buffer_wipe) struct buffer from_file = {0};
    if (!container_url(&url, err) || (token_file && !read_token_file(token_file, &from_file, err)))
        return false;
    const char *token =
        token_file ? from_file.data : aws_getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    json_auto_t *headers = json_pack("{s:o*}", "authorization", json_string_nocheck(token));
    return ask_for_credentials(url, headers, ret, err);
}

bool fetch_from_container(const struct source *source, struct aws_credentials *ret,
                          struct error *err)
{
    return ask_container(ret, err) || error_wrap(err, "the container's credentials endpoint");
}

static char *instance_url(const struct aws_settings *settings, const char *path)
{
    const char *base =
        aws_setting(settings, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
    const char *mode = aws_setting(settings, "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                   "ec2_metadata_service_endpoint_mode");
    if (!base)
        base = mode && strcasecmp(mode, "ipv6") == 0 ? "http://[fd00:ec2::254]"
                                                     : "http://169.254.169.254";
    return text_format("%.*s%s", (int)strlen(base) - text_ends_with(base, "/"), base, path);
}

/* The instance is the last place to look, so its absence means that there are none at all. */
static bool report_no_credentials(struct error *err)
{
    error_format(err, ERROR_CREDENTIALS, "no AWS credentials were found");
    return error_hint(err, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or choose a profile "
                           "with --profile or AWS_PROFILE");
}

static bool blame_instance(struct error *err)
{
    return error_wrap(err, "the instance metadata service");
}

/* Gives the headers of an IMDSv2 session. Silence gets no second try: most machines are not EC2. */
static bool open_instance_session(const struct aws_settings *settings, json_t **ret,
                                  struct error *err)
{
    const char *disabled = aws_getenv("AWS_EC2_METADATA_DISABLED");
    if (disabled && strcasecmp(disabled, "true") == 0)
        return report_no_credentials(err);

    AUTO_FREE char *url = instance_url(settings, "/latest/api/token");
    json_auto_t *headers = json_pack("{s:s}", "x-aws-ec2-metadata-token-ttl-seconds", "300");
    struct http_request request = local_request(url, headers);
    request.method = "PUT";
    request.timeout_ms = PROBE_TIMEOUT_MS;
    AUTO_REPLY reply = {0};
    if (!http_send(&request, &reply, err))
        return err->kind == ERROR_INVALID ? blame_instance(err) : report_no_credentials(err);
    if (!check_status(&reply, err) && err->kind == ERROR_CREDENTIALS)
        return report_no_credentials(err);
    if (reply.status != STATUS_OK && !ask(&request, &reply, err))
        return blame_instance(err);
    *ret = json_pack("{s:o}", "x-aws-ec2-metadata-token",
                     json_string_nocheck(buffer_text(&reply.body)));
    return true;
}

bool fetch_from_instance(const struct source *source, struct aws_credentials *ret,
                         struct error *err)
{
    const struct aws_settings *settings = &source->session->settings;
    json_auto_t *headers = NULL;
    if (!open_instance_session(settings, &headers, err))
        return false;

    AUTO_BUFFER url = {0};
    AUTO_FREE char *roles_url = instance_url(settings, ROLES_PATH);
    const struct http_request request = local_request(roles_url, headers);
    AUTO_REPLY roles = {0};
    if (!ask(&request, &roles, err))
        return roles.status == STATUS_NOT_FOUND ? report_no_credentials(err) : blame_instance(err);

    const char *listing = buffer_text(&roles.body);
    AUTO_FREE char *role = text_copy_part(listing, strcspn(listing, "\r\n"));
    buffer_add_text(&url, roles_url);
    url_add_escaped(&url, role);
    return ask_for_credentials(url.data, headers, ret, err) || blame_instance(err);
}
