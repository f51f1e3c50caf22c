#include "aws/exchange.h"

#include "aws/action.h"
#include "aws/endpoint.h"
#include "aws/partition.h"
#include "aws/refusal.h"
#include "aws/signer.h"
#include "aws/timestamp.h"
#include "aws/wire/wire.h"
#include "base/json.h"
#include "base/text.h"

enum { FIRST_FAILING_STATUS = 300, DOUBT_LIMIT = 3, CORRECTION_LIMIT = 3 };

struct exchange {
    struct aws_session *session;
    struct aws_provider *provider;
    const char *account;
    const struct aws_request *request;
    struct wire_call wire;
    const char *bucket; /* borrowed from `input`; NULL unless this is S3 */
    struct retry retry;
    bool has_renewed_credentials;

    /* Owned. The input is prepared once, so that every try has the same idempotency token. */
    json_t *input;
    char *label;
    char *region;
    char *ca_file;
};

/* One try. */
struct attempt {
    struct aws_endpoint endpoint;
    struct aws_message message;
    struct aws_credentials credentials;
    int64_t clock_skew_ms; /* as it was signed */
    struct http_reply reply;
};

static void exchange_release(struct exchange *exchange)
{
    json_decref(exchange->input);
    free(exchange->label);
    free(exchange->region);
    free(exchange->ca_file);
}

static void attempt_release(struct attempt *attempt)
{
    aws_endpoint_release(&attempt->endpoint);
    aws_message_release(&attempt->message);
    aws_credentials_release(&attempt->credentials);
    http_reply_release(&attempt->reply);
}

/* A new bucket goes where it is asked for, wherever one of its name has been. */
static bool follows_bucket(const struct exchange *exchange)
{
    return exchange->bucket && !text_equal(exchange->request->operation, "CreateBucket");
}

static bool prepare(struct exchange *exchange, struct error *err)
{
    const struct aws_request *request = exchange->request;
    const struct aws_service *service = aws_service_find(request->service);
    exchange->wire = (struct wire_call){
        .service = service,
        .operation = service ? aws_operation_find(service, request->operation) : NULL,
        .raw_body = request->body,
        .skips_reply_blob = request->reply_body != NULL,
    };
    if (!exchange->wire.operation)
        return error_set(err, ERROR_INVALID, "the API tables lack this operation");
    if (!wire_prepare_input(&exchange->wire, request->input, &exchange->input, err))
        return false;

    if (text_equal(request->service, "s3"))
        exchange->bucket = json_text_at(exchange->input, "Bucket");
    const char *region = request->scope.region;
    if (exchange->bucket && !follows_bucket(exchange))
        aws_session_set_bucket_region(exchange->session, exchange->bucket, region);
    exchange->region = exchange->bucket
                           ? aws_session_bucket_region(exchange->session, exchange->bucket, region)
                           : text_copy(region);

    const char *bundle = aws_setting(&exchange->session->settings, "AWS_CA_BUNDLE", "ca_bundle");
    exchange->ca_file = bundle ? aws_expand_path(bundle) : NULL;
    return true;
}

static bool compose(const struct exchange *exchange, struct attempt *attempt, struct error *err)
{
    if (!aws_endpoint_resolve(&exchange->session->settings, exchange->wire.service,
                              exchange->region, &attempt->endpoint, err) ||
        !wire_encode(&exchange->wire, exchange->input, &attempt->message, err))
        return false;
    aws_endpoint_address(&attempt->endpoint, exchange->bucket, &attempt->message);
    return true;
}

static bool is_signed(const struct exchange *exchange)
{
    return !(exchange->wire.operation->flags & AWS_UNSIGNED);
}

static bool get_credentials(const struct exchange *exchange, struct attempt *attempt,
                            struct error *err)
{
    if (!is_signed(exchange) || aws_provider_get(exchange->provider, &attempt->credentials, err))
        return true;
    if (err->kind == ERROR_UNAVAILABLE && retry_may_have_acted(&exchange->retry))
        err->kind = ERROR_UNCERTAIN;
    return false;
}

static bool transmit(struct exchange *exchange, struct attempt *attempt, struct error *err)
{
    struct aws_session *session = exchange->session;
    struct aws_message *message = &attempt->message;
    const char *region = attempt->endpoint.signing_region;
    exchange->retry.pacer =
        aws_session_pacer(session, exchange->account, region, exchange->request->service);
    retry_pace(&exchange->retry);

    attempt->clock_skew_ms = session->clock_skew_ms;
    const struct aws_signer signer = {&attempt->credentials, region,
                                      exchange->wire.service->signing_name,
                                      aws_session_now_ms(session) / 1000};
    if (is_signed(exchange))
        aws_sign(&signer, message);

    AUTO_FREE char *url = aws_message_url(message, attempt->endpoint.url.scheme);
    const struct http_request request = {
        .method = message->method,
        .url = url,
        .headers = message->headers,
        .body = message->body.data,
        .body_length = message->body.length,
        .tls.ca_file = exchange->ca_file,
        .timeout_ms = exchange->request->timeout_ms,
        .label = exchange->label,
    };
    if (http_send(&request, &attempt->reply, err)) {
        aws_session_set_clock(session, http_reply_header(&attempt->reply, "date"));
        return true;
    }
    if (err->kind == ERROR_CREDENTIALS)
        return error_hint(err, "a private certificate authority is named in AWS_CA_BUNDLE");
    if (err->kind == ERROR_UNAVAILABLE && attempt->endpoint.is_custom)
        return error_hint(err, "check AWS_ENDPOINT_URL, or the profile's endpoint_url");
    return false;
}

static bool take_output(const struct exchange *exchange, struct http_reply *reply, json_t **ret,
                        struct error *err)
{
    json_auto_t *output = NULL;
    if (!wire_decode(&exchange->wire, reply, &output, err))
        return false;
    int64_t *reply_time = exchange->request->reply_time;
    if (reply_time && !timestamp_parse(http_reply_header(reply, "date"), reply_time))
        *reply_time = aws_session_now_ms(exchange->session) / 1000;
    struct buffer *reply_body = exchange->request->reply_body;
    if (reply_body) {
        buffer_release(reply_body);
        *reply_body = reply->body;
        reply->body = (struct buffer){0};
    }
    if (ret)
        *ret = json_incref(output);
    return true;
}

static bool follow_bucket(struct exchange *exchange, const struct http_reply *reply)
{
    const char *region = http_reply_header(reply, "x-amz-bucket-region");
    if (!follows_bucket(exchange) || !region || text_equal(region, exchange->region) ||
        !aws_is_host_label(region) ||
        aws_partition_of(region) != aws_partition_of(exchange->region))
        return false;
    aws_session_set_bucket_region(exchange->session, exchange->bucket, region);
    free(exchange->region);
    exchange->region = text_copy(region);
    return true;
}

/* Whether the request was turned away for a fault of ours, which has now been put right. */
static bool correct(struct exchange *exchange, const struct attempt *attempt, const char *code)
{
    if (!is_signed(exchange))
        return false;
    if (follow_bucket(exchange, &attempt->reply))
        return true;
    if (aws_code_may_blame_clock(code) &&
        attempt->clock_skew_ms != exchange->session->clock_skew_ms)
        return true;
    if (!aws_code_blames_expiry(code) || exchange->has_renewed_credentials)
        return false;
    exchange->has_renewed_credentials = true;
    return aws_provider_discard(exchange->provider, &attempt->credentials);
}

static bool run(struct exchange *exchange, json_t **ret, struct error *err)
{
    for (unsigned corrections = 0, doubts = 0;;) {
        CLEANUP(attempt_release) struct attempt attempt = {0};
        if (!compose(exchange, &attempt, err))
            return error_wrap(err, "%s", exchange->label);
        if (!get_credentials(exchange, &attempt, err))
            return false;

        bool is_answered = transmit(exchange, &attempt, err);
        bool is_refused = is_answered && attempt.reply.status >= FIRST_FAILING_STATUS;
        if (is_answered && !is_refused && take_output(exchange, &attempt.reply, ret, err))
            return true;
        if (is_refused)
            wire_decode_error(&exchange->wire, &attempt.reply, err);
        enum setback setback =
            is_refused ? aws_classify_refusal(attempt.reply.status, err) : setback_of(err);

        if (is_refused && err->kind == ERROR_DENIED && is_signed(exchange))
            aws_explain_denial(exchange->wire.service, exchange->request->operation, err);
        if (is_refused && setback == SETBACK_FINAL && corrections++ < CORRECTION_LIMIT &&
            correct(exchange, &attempt, err->code))
            continue;
        if (is_refused && setback == SETBACK_FINAL && aws_code_often_passes(err->code) &&
            doubts++ < DOUBT_LIMIT)
            setback = SETBACK_UNSENT;
        if (!retry_again(&exchange->retry, setback, err))
            return error_wrap(err, "%s", exchange->label);
    }
}

bool aws_exchange(struct aws_session *session, struct aws_provider *provider, const char *account,
                  const struct aws_request *request, json_t **ret, struct error *err)
{
    CLEANUP(exchange_release)
    struct exchange exchange = {
        .session = session,
        .provider = provider,
        .account = account ? account : "",
        .request = request,
        .retry.is_repeatable = !request->is_unrepeatable,
        .label = text_format("%s %s", request->service, request->operation),
    };
    if (!prepare(&exchange, err))
        return error_wrap(err, "%s", exchange.label);
    if (run(&exchange, ret, err))
        return true;
    if (request->may_have_acted)
        *request->may_have_acted = retry_may_have_acted(&exchange.retry);
    return false;
}
