#include "net/http.h"

#include "base/clock.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "net/channel.h"
#include "net/handle.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum {
    FIRST_FAILING_STATUS = 300,
    DEFAULT_TIMEOUT_MS = 60000,
    DEFAULT_REPLY_LIMIT = 64 << 20,
    HEADER_LIMIT = 256 << 10,
    FIRST_FINAL_STATUS = 200,
};

/* Every request is a stream; http_send merely waits for its end. */
struct http_stream {
    struct channel *channel;
    struct handle_lists lists;
    char *authority;
    char *label;
    int64_t started_ms;
    size_t line_limit;
    size_t body_limit;

    struct http_reply reply;
    size_t header_bytes;
    size_t consumed; /* of the body, by http_stream_line */
    bool was_sent;
    bool was_dropped;
    bool is_too_large;
    bool is_finished;
    atomic_bool is_cancelled;
    CURLcode result;
    char detail[CURL_ERROR_SIZE];
};

static struct {
    void (*write)(const char *line, void *context);
    void *context;
} tracer;

void http_set_trace(void (*trace)(const char *line, void *context), void *context)
{
    tracer.write = trace;
    tracer.context = context;
}

/* When a reused connection closes without a reply, libcurl silently sends the request again,
 * though the server may have acted on it. It passes here before each sending. */
static int on_connected(void *context, char *remote_address, char *local_address, int remote_port,
                        int local_port)
{
    struct http_stream *stream = context;
    stream->was_dropped = stream->was_sent;
    stream->was_sent = true;
    return stream->was_dropped ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

static void store_header(json_t *headers, const char *bytes, size_t length)
{
    AUTO_FREE char *line = text_copy_part(bytes, length);
    char *value = strchr(line, ':');
    if (!value)
        return;
    *value++ = '\0';
    text_make_lower(line);
    AUTO_FREE char *text = text_mend_utf8(value + strspn(value, " \t"));
    if (!placeholder_key_is_reserved(line))
        json_object_set_new(headers, line, json_string(text));
}

static void end_headers(struct http_stream *stream)
{
    long status = 0;
    curl_easy_getinfo(channel_handle(stream->channel), CURLINFO_RESPONSE_CODE, &status);
    if (status < FIRST_FINAL_STATUS)
        json_object_clear(stream->reply.headers);
    else
        stream->reply.status = (int)status;
}

static size_t on_header(char *bytes, size_t one, size_t length, void *context)
{
    struct http_stream *stream = context;
    stream->header_bytes += length;
    stream->is_too_large = stream->header_bytes > HEADER_LIMIT;
    if (stream->is_too_large)
        return 0;

    size_t trimmed = length;
    while (trimmed && isspace((unsigned char)bytes[trimmed - 1]))
        trimmed--;
    if (!trimmed)
        end_headers(stream);
    else if (stream->reply.headers)
        store_header(stream->reply.headers, bytes, trimmed);
    return length;
}

static size_t on_body(char *bytes, size_t one, size_t length, void *context)
{
    struct http_stream *stream = context;
    stream->is_too_large = length > stream->body_limit - stream->reply.body.length;
    if (stream->is_too_large)
        return 0;
    buffer_add(&stream->reply.body, bytes, length);
    return length;
}

static void set_callbacks(struct http_stream *stream)
{
    CURL *handle = channel_handle(stream->channel);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, stream);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, stream);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, stream);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, stream->detail);
}

static void stream_free(struct http_stream *stream)
{
    channel_give_back(stream->channel);
    handle_lists_release(&stream->lists);
    http_reply_release(&stream->reply);
    free(stream->authority);
    free(stream->label);
    free(stream);
}
DEFINE_CLEANUP(struct http_stream, stream_free)

static size_t reply_limit_of(const struct http_request *request)
{
    return request->reply_limit ? request->reply_limit : DEFAULT_REPLY_LIMIT;
}

static bool prepare(const struct http_request *request, size_t body_limit, struct http_stream **ret,
                    struct error *err)
{
    AUTO_URL url = {0};
    if (!url_parse(request->url, &url))
        return error_set(err, ERROR_INVALID, "the address is not an http or https URL");

    const char *method = request->method ? request->method : "GET";
    CLEANUP(stream_free_at) struct http_stream *stream = NEW(struct http_stream);
    *stream = (struct http_stream){
        .authority = url_authority(&url),
        .label =
            request->label ? text_copy(request->label) : text_format("%s %s", method, url.path),
        .started_ms = clock_steady_ms(),
        .line_limit = reply_limit_of(request),
        .body_limit = body_limit,
        .reply.headers = request->ignores_reply_headers ? NULL : json_object(),
    };
    stream->channel = channel_take(stream->authority);
    if (!handle_configure(channel_handle(stream->channel), request, &url, &stream->lists, err))
        return false;
    set_callbacks(stream);
    *ret = TAKE(stream);
    return true;
}

/* Waits for more of the reply. False if no more will come. */
static bool receive(struct http_stream *stream)
{
    if (stream->is_cancelled)
        channel_stop(stream->channel);
    if (stream->is_cancelled || stream->is_finished)
        return false;
    stream->is_finished = channel_advance(stream->channel, &stream->result);
    return true;
}

static const char *cause_of_failure(const struct http_stream *stream)
{
    if (stream->was_dropped)
        return "the connection was closed";
    if (stream->is_too_large)
        return "it is too large";
    /* The detail about a malformed proxy quotes it, password and all. */
    if (!stream->detail[0] || stream->result == CURLE_COULDNT_RESOLVE_PROXY)
        return curl_easy_strerror(stream->result);
    return stream->detail;
}

/* Of a stream that is finished or cancelled. */
static bool check_outcome(const struct http_stream *stream, struct error *err)
{
    const char *server = stream->authority;
    if (stream->is_cancelled)
        return error_set(err, ERROR_CANCELLED, "the request to %s was cancelled", server);
    if (stream->result == CURLE_OK)
        return true;

    const char *cause = cause_of_failure(stream);
    if (stream->was_sent)
        return error_set(err, ERROR_UNCERTAIN, "no complete reply from %s: %s", server, cause);
    long proxy_status = 0;
    curl_easy_getinfo(channel_handle(stream->channel), CURLINFO_HTTP_CONNECTCODE, &proxy_status);
    if (proxy_status >= FIRST_FAILING_STATUS)
        return error_set(
            err, ERROR_UNAVAILABLE,
            "cannot reach %s: the proxy answered with status %ld; check HTTPS_PROXY and NO_PROXY",
            server, proxy_status);
    switch (stream->result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_set(err, ERROR_CREDENTIALS, "cannot trust %s: %s", server, cause);
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
        return error_set(err, ERROR_CREDENTIALS, "cannot set up TLS for %s: %s", server, cause);
    default:
        return error_set(err, ERROR_UNAVAILABLE, "cannot reach %s: %s", server, cause);
    }
}

static void trace_outcome(const struct http_stream *stream)
{
    if (!tracer.write)
        return;
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "%s at %s: ", stream->label, stream->authority);
    if (stream->reply.status)
        buffer_printf(&line, "%d", stream->reply.status);
    else
        buffer_add_text(&line, stream->was_sent ? "no reply" : "not sent");
    buffer_printf(&line, " after %" PRId64 " ms", clock_steady_ms() - stream->started_ms);
    tracer.write(buffer_text(&line), tracer.context);
}

bool http_send(const struct http_request *request, struct http_reply *ret, struct error *err)
{
    http_reply_release(ret);
    struct http_request bounded = *request;
    bounded.timeout_ms = clock_limit_to_deadline(request->timeout_ms ?: DEFAULT_TIMEOUT_MS);
    if (!bounded.timeout_ms)
        return error_set(err, ERROR_UNAVAILABLE, "no time is left for another request");

    CLEANUP(stream_free_at) struct http_stream *stream = NULL;
    if (!prepare(&bounded, reply_limit_of(request), &stream, err))
        return false;
    while (receive(stream))
        continue;
    trace_outcome(stream);
    if (!check_outcome(stream, err))
        return false;
    *ret = stream->reply;
    stream->reply = (struct http_reply){0};
    return true;
}

const char *http_reply_header(const struct http_reply *reply, const char *name)
{
    return json_string_value(json_object_get(reply->headers, name));
}

void http_reply_release(struct http_reply *reply)
{
    json_decref(reply->headers);
    buffer_release(&reply->body);
    *reply = (struct http_reply){0};
}

bool http_stream_open(const struct http_request *request, struct http_stream **ret,
                      struct error *err)
{
    /* Nothing is received while a whole line is waiting, so the limit on lines is enough. */
    return prepare(request, SIZE_MAX, ret, err);
}

bool http_stream_status(struct http_stream *stream, int *ret, struct error *err)
{
    while (!stream->reply.status && receive(stream))
        continue;
    if ((stream->is_cancelled || !stream->reply.status) && !check_outcome(stream, err))
        return false;
    *ret = stream->reply.status;
    return true;
}

static char *take_line(struct http_stream *stream, size_t length)
{
    struct buffer *body = &stream->reply.body;
    const char *first = body->data + stream->consumed;
    char *line = text_copy_part(first, length - (length && first[length - 1] == '\r'));
    stream->consumed += length + (first[length] == '\n');

    size_t unread = body->length - stream->consumed;
    if (unread <= stream->consumed) {
        memmove(body->data, body->data + stream->consumed, unread);
        buffer_truncate(body, unread);
        stream->consumed = 0;
    }
    return line;
}

bool http_stream_line(struct http_stream *stream, char **ret, struct error *err)
{
    size_t length = 0;
    do {
        const char *first = buffer_text(&stream->reply.body) + stream->consumed;
        size_t unread = stream->reply.body.length - stream->consumed;
        const char *end = memchr(first + length, '\n', unread - length);
        length = end ? (size_t)(end - first) : unread;
        if (length > stream->line_limit)
            return error_set(err, ERROR_UNCERTAIN, "%s sent a line of more than %zu bytes",
                             stream->authority, stream->line_limit);
        if (end && !stream->is_cancelled) {
            *ret = take_line(stream, length);
            return true;
        }
    } while (receive(stream));
    if (!check_outcome(stream, err))
        return false;
    *ret = length ? take_line(stream, length) : NULL;
    return true;
}

void http_stream_cancel(struct http_stream *stream)
{
    stream->is_cancelled = true;
    channel_wake(stream->channel);
}

void http_stream_close(struct http_stream *stream)
{
    trace_outcome(stream);
    stream_free(stream);
}
