#include "kube/client.h"

#include "base/json.h"
#include "base/text.h"
#include "kube/cluster.h"
#include "net/retry.h"
#include "net/url.h"

#include <string.h>

#define JSON_TYPE "application/json"
#define PAGE_SIZE "250"

/* The server cuts off a larger request, which would look like a passing fault. */
enum { BODY_LIMIT = 3 << 20 };

/* A request as it goes out, with everything that it borrows. */
struct outgoing {
    struct http_request http;
    json_t *credentials;
    json_t *headers;
    struct buffer url;
    char *body;
    char *no_proxy;
};

static void outgoing_release(struct outgoing *outgoing)
{
    json_decref(outgoing->credentials);
    json_decref(outgoing->headers);
    buffer_release(&outgoing->url);
    free(outgoing->body);
    free(outgoing->no_proxy);
}

static json_t *headers_for(const struct kube_request *request, const json_t *config,
                           const char *token)
{
    json_t *headers = json_pack("{s:s}", "Accept", request->accept ?: JSON_TYPE);
    if (request->body)
        json_put(headers, "Content-Type", json_string(request->content_type ?: JSON_TYPE));
    if (token && *token)
        json_put(headers, "Authorization", json_sprintf("Bearer %s", token));

    if (request->user) {
        json_put(headers, "Impersonate-User", json_string(request->user));
    } else if (!json_is_blank(json_at(config, "user.as"))) {
        json_put(headers, "Impersonate-User", json_share(json_at(config, "user.as")));
        json_put(headers, "Impersonate-Uid", json_share(json_at(config, "user.as-uid")));
        json_put(headers, "Impersonate-Group", json_share(json_at(config, "user.as-groups")));
    }
    return headers;
}

static void add_url(struct buffer *url, const char *server, const struct kube_request *request)
{
    buffer_add(url, server, strlen(server) - text_ends_with(server, "/"));
    buffer_add_text(url, request->path);
    if (request->query)
        buffer_printf(url, "?%s", request->query);
    if (request->selector) {
        buffer_add_text(url, request->query ? "&labelSelector=" : "?labelSelector=");
        url_add_escaped(url, request->selector);
    }
}

/* As kubectl does: loopback is never proxied, and "*.domain" stands for ".domain". */
static char *hosts_without_proxy(void)
{
    AUTO_BUFFER hosts = {0};
    buffer_add_text(&hosts, "localhost,127.0.0.0/8,::1,");
    const char *given = getenv("NO_PROXY") ?: getenv("no_proxy") ?: "";
    for (const char *at = given; *at; at++)
        if (!text_starts_with(at, "*."))
            buffer_add_char(&hosts, *at);
    return text_equal(given, "*") ? text_copy(given) : buffer_take(&hosts);
}

static bool address(struct kube *kube, const struct kube_request *request, struct outgoing *ret,
                    struct error *err)
{
    const json_t *config;
    if (!kube_config(kube, &config, err) ||
        !kube_credentials_get(&kube->credentials, config, &ret->credentials, err))
        return false;

    const json_t *cluster = json_object_get(config, "cluster");
    add_url(&ret->url, json_text_at(cluster, "server"), request);
    ret->headers = headers_for(request, config, json_text_at(ret->credentials, "token"));
    ret->no_proxy = json_text_at(cluster, "proxy-url") ? NULL : hosts_without_proxy();
    ret->body = json_dumps(request->body, JSON_COMPACT);
    ret->http = (struct http_request){
        .method = request->method,
        .url = ret->url.data,
        .headers = ret->headers,
        .body = ret->body,
        .body_length = ret->body ? strlen(ret->body) : 0,
        .tls = {.ca_pem = json_text_at(cluster, "caPEM"),
                .certificate_pem = json_text_at(ret->credentials, "certificatePEM"),
                .key_pem = json_text_at(ret->credentials, "keyPEM"),
                .server_name = json_text_at(cluster, "tls-server-name"),
                .skips_verification = json_is_true(json_at(cluster, "insecure-skip-tls-verify"))},
        .proxy = json_text_at(cluster, "proxy-url"),
        .no_proxy = ret->no_proxy,
        .timeout_ms = request->timeout_ms,
        .ignores_reply_headers = true,
    };
    return ret->http.body_length <= BODY_LIMIT ||
           error_set(err, ERROR_LIMIT, "it is larger than the 3 MiB that a cluster accepts");
}

static bool is_webhook_down(const json_t *status)
{
    return text_starts_with(json_text_at(status, "message"),
                            "Internal error occurred: failed calling webhook");
}

static enum error_kind kind_of_refusal(int http_status, const json_t *status)
{
    switch (http_status) {
    case 401:
        return ERROR_CREDENTIALS;
    case 403:
        return ERROR_DENIED;
    case 404:
        return ERROR_ABSENT;
    case 409:
        return text_equal(json_text_at(status, "reason"), "AlreadyExists") ? ERROR_EXISTS
                                                                           : ERROR_CONFLICT;
    case 410:
        return ERROR_CONFLICT;
    case 413:
        return ERROR_LIMIT;
    case 429:
        return ERROR_UNAVAILABLE;
    default:
        break;
    }
    /* The server reports these as faults of its own. */
    const char *message = json_text_at(status, "message") ?: "";
    if (text_starts_with(message, "failed to create typed patch object"))
        return ERROR_INVALID;
    if (strstr(message, "request is too large") || strstr(message, "message larger than max"))
        return ERROR_LIMIT;
    /* Nothing was stored, and the webhook's pods may be about to start. */
    if (is_webhook_down(status))
        return ERROR_ABSENT;
    return http_status >= 500 ? ERROR_UNCERTAIN : ERROR_INVALID;
}

bool kube_refuse(int http_status, const json_t *status, struct error *err)
{
    enum error_kind kind = kind_of_refusal(http_status, status);
    const char *message = json_text_at(status, "message");
    if (kind == ERROR_CREDENTIALS)
        error_format(err, kind, "the cluster rejected our credentials");
    else if (message)
        error_format(err, kind, "%s", message);
    else
        error_format(err, kind, "the cluster answered with HTTP status %d", http_status);
    err->is_lag = is_webhook_down(status);

    bool is_unknown_path = kind == ERROR_ABSENT && !json_text_at(status, "details.name");
    if (!is_unknown_path)
        text_copy_into(err->code, sizeof(err->code), json_text_at(status, "reason") ?: "");
    return false;
}

bool kube_is_not_found(const struct error *err)
{
    return err->kind == ERROR_ABSENT && text_equal(err->code, "NotFound");
}

/* A server that sheds load says how long to wait in a header alone, and never less than a second.
 * Headers are read only once a request has been throttled, so the first wait is that second. */
static int64_t asked_wait_ms(const struct http_reply *reply, const json_t *status)
{
    const char *header = http_reply_header(reply, "retry-after");
    json_int_t seconds = header ? strtoll(header, NULL, 10)
                                : json_integer_value(json_at(status, "details.retryAfterSeconds"));
    return 1000 * (seconds < 1 ? 1 : seconds > INT32_MAX ? INT32_MAX : seconds);
}

static bool send_once(struct kube *kube, const struct kube_request *request, struct retry *retry,
                      struct http_reply *reply, enum setback *setback, struct error *err)
{
    CLEANUP(outgoing_release) struct outgoing outgoing = {0};
    *setback = SETBACK_FINAL;
    reply->status = 0;
    if (!address(kube, request, &outgoing, err))
        return false;
    outgoing.http.ignores_reply_headers = !retry_was_throttled(retry);
    if (!http_send(&outgoing.http, reply, err)) {
        *setback = setback_of(err);
        return error_wrap(err, "the cluster");
    }
    if (reply->status / 100 == 2)
        return true;

    json_auto_t *status =
        json_loadb(buffer_text(&reply->body), reply->body.length, JSON_ALLOW_NUL, NULL);
    kube_refuse(reply->status, status, err);
    if (err->kind == ERROR_CREDENTIALS) {
        kube_credentials_reject(&kube->credentials, outgoing.credentials);
    } else if (err->kind == ERROR_UNAVAILABLE) {
        *setback = SETBACK_THROTTLED;
        retry->asked_wait_ms = asked_wait_ms(reply, status);
    } else if (err->kind == ERROR_UNCERTAIN) {
        *setback = SETBACK_UNCERTAIN;
    } else if (request->refusal) {
        *request->refusal = TAKE(status);
    }
    return false;
}

static bool send_with_fresh_credentials(struct kube *kube, const struct kube_request *request,
                                        struct retry *retry, struct http_reply *reply,
                                        enum setback *setback, struct error *err)
{
    return send_once(kube, request, retry, reply, setback, err) ||
           (reply->status == 401 && send_once(kube, request, retry, reply, setback, err));
}

bool kube_call_raw(struct kube *kube, const struct kube_request *request, struct http_reply *ret,
                   struct error *err)
{
    struct retry retry = {.is_repeatable = !request->is_unrepeatable};
    enum setback setback;
    do {
        retry_pace(&retry);
        if (send_with_fresh_credentials(kube, request, &retry, ret, &setback, err))
            return true;
    } while (!request->is_sent_once && retry_again(&retry, setback, err));

    if (!request->method && err->kind == ERROR_UNCERTAIN)
        err->kind = ERROR_UNAVAILABLE; /* a read has no effect to be uncertain of */
    return false;
}

bool kube_call(struct kube *kube, const struct kube_request *request, json_t **ret,
               struct error *err)
{
    AUTO_REPLY reply = {0};
    if (!kube_call_raw(kube, request, &reply, err))
        return false;
    if (!ret)
        return true;

    json_auto_t *body =
        json_loadb(buffer_text(&reply.body), reply.body.length, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(body))
        return error_set(err, request->method ? ERROR_UNCERTAIN : ERROR_FAILED,
                         "the cluster's answer to %s is not a JSON object", request->path);
    *ret = TAKE(body);
    return true;
}

bool kube_get(struct kube *kube, const struct kube_request *request, json_t **ret,
              struct error *err)
{
    if (kube_call(kube, request, ret, err))
        return true;
    if (!kube_is_not_found(err))
        return false;
    *ret = NULL;
    return true;
}

bool kube_list_pages(struct kube *kube, const struct kube_request *request,
                     void (*visit)(void *context, json_t *page), void *context, struct error *err)
{
    AUTO_BUFFER query = {0};
    buffer_add_text(&query, request->query ?: "");
    url_add_parameter(&query, "limit", PAGE_SIZE);
    size_t first_length = query.length;
    for (;;) {
        struct kube_request paged = *request;
        paged.query = query.data;
        json_auto_t *page = NULL;
        if (!kube_call(kube, &paged, &page, err))
            return false;
        visit(context, page);

        const char *next = json_text_at(page, "metadata.continue");
        if (!next || !*next)
            return true;
        buffer_truncate(&query, first_length);
        url_add_parameter(&query, "continue", next);
    }
}

/* The items of a built-in list do not say what they are. */
static void collect_items(void *items, json_t *page)
{
    const char *list_kind = json_text_at(page, "kind");
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(page, "items"), index, item) {
        if (!json_object_get(item, "kind") && text_ends_with(list_kind, "List")) {
            json_put(item, "apiVersion", json_share(json_at(page, "apiVersion")));
            json_put(item, "kind", json_stringn(list_kind, strlen(list_kind) - strlen("List")));
        }
        json_array_append(items, item);
    }
}

bool kube_list(struct kube *kube, const struct kube_request *request, json_t **ret,
               struct error *err)
{
    json_auto_t *items = json_array();
    if (!kube_list_pages(kube, request, collect_items, items, err))
        return false;
    *ret = TAKE(items);
    return true;
}

bool kube_stream_open(struct kube *kube, const struct kube_request *request,
                      struct http_stream **ret, struct error *err)
{
    CLEANUP(outgoing_release) struct outgoing outgoing = {0};
    return address(kube, request, &outgoing, err) && http_stream_open(&outgoing.http, ret, err);
}

static bool find_id(void *context, const char *key, struct error *err)
{
    struct kube *kube = context;
    if (kube->id)
        return true;
    json_auto_t *namespace = NULL;
    struct kube_request request = {.path = "/api/v1/namespaces/kube-system"};
    if (kube_call(kube, &request, &namespace, err)) {
        kube->id = text_copy(json_text_at(namespace, "metadata.uid") ?: "");
        return true;
    }
    const json_t *config;
    if (err->kind != ERROR_DENIED || !kube_config(kube, &config, err))
        return false;
    kube->id = text_copy(json_text_at(config, "cluster.server"));
    return true;
}

bool kube_id(struct kube *kube, const char **ret, struct error *err)
{
    if (!single_flight_do(&kube->identifying, "", find_id, kube, NULL, err))
        return false;
    *ret = kube->id;
    return true;
}
