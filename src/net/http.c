#include "net/http.h"

#include "graph/base/clock.h"
#include "graph/base/lock.h"
#include "graph/base/placeholder.h"
#include "graph/base/text.h"
#include "net/handle.h"
#include "net/pool.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    DEFAULT_TIMEOUT_MS = 60000,
    DEFAULT_REPLY_LIMIT = 64 << 20,
    HEADER_LIMIT = 256 << 10,
    FIRST_FINAL_STATUS = 200,
};

/* Every request is a stream; http_send merely waits for its end. */
struct http_stream {
    struct pool_job job;
    struct handle_lists lists;
    char *authority;
    char *label;
    int64_t started_ms;
    size_t line_limit;
    size_t unread_limit;

    /* The pool's thread has these to itself until is_finished. */
    bool was_sent;
    bool was_dropped;
    bool is_too_large;
    size_t header_bytes;
    char detail[CURL_ERROR_SIZE];

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    struct http_reply reply;
    size_t consumed;     /* of the body, by http_stream_line */
    bool is_end_awaited; /* so nothing before the end is worth waking the reader for */
    bool is_cancelled;
    bool is_finished;
    CURLcode result;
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

static void store_header(json_t *headers, char *line)
{
    char *value = strchr(line, ':');
    if (!value)
        return;
    *value++ = '\0';
    for (char *at = line; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    AUTO_FREE char *text = text_mend_utf8(value + strspn(value, " \t"));
    if (!placeholder_key_is_reserved(line))
        json_object_set_new(headers, line, json_string(text));
}

static void tell_of_progress(struct http_stream *stream)
{
    if (!stream->is_end_awaited)
        pthread_cond_broadcast(&stream->changed);
}

static void end_headers(struct http_stream *stream)
{
    long status = 0;
    curl_easy_getinfo(stream->job.handle, CURLINFO_RESPONSE_CODE, &status);
    if (status < FIRST_FINAL_STATUS) {
        json_object_clear(stream->reply.headers);
        return;
    }
    stream->reply.status = (int)status;
    tell_of_progress(stream);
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
    AUTO_FREE char *line = text_copy_part(bytes, trimmed);
    WITH_LOCK(&stream->mutex);
    if (trimmed)
        store_header(stream->reply.headers, line);
    else
        end_headers(stream);
    return length;
}

static size_t on_body(char *bytes, size_t one, size_t length, void *context)
{
    struct http_stream *stream = context;
    WITH_LOCK(&stream->mutex);
    struct buffer *body = &stream->reply.body;
    stream->is_too_large = body->length - stream->consumed + length > stream->unread_limit;
    if (stream->is_too_large)
        return 0;
    buffer_add(body, bytes, length);
    tell_of_progress(stream);
    return length;
}

static void on_finished(struct pool_job *job, CURLcode result)
{
    struct http_stream *stream = (struct http_stream *)job;
    WITH_LOCK(&stream->mutex);
    stream->result = result;
    stream->is_finished = true;
    pthread_cond_broadcast(&stream->changed);
}

static void set_callbacks(struct http_stream *stream)
{
    CURL *handle = stream->job.handle;
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, stream);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, stream);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, stream);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, stream->detail);
    stream->job.finished = on_finished;
}

static void stream_free(struct http_stream *stream)
{
    curl_easy_cleanup(stream->job.handle);
    handle_lists_release(&stream->lists);
    http_reply_release(&stream->reply);
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->mutex);
    free(stream->authority);
    free(stream->label);
    free(stream);
}
DEFINE_CLEANUP(struct http_stream, stream_free)

static size_t reply_limit_of(const struct http_request *request)
{
    return request->reply_limit ? request->reply_limit : DEFAULT_REPLY_LIMIT;
}

static bool start(const struct http_request *request, size_t unread_limit, struct http_stream **ret,
                  struct error *err)
{
    AUTO_URL url = {0};
    if (!url_parse(request->url, &url))
        return error_set(err, ERROR_INVALID, "the address is not an http or https URL");

    const char *method = request->method ? request->method : "GET";
    CLEANUP(stream_free_at) struct http_stream *stream = NEW(struct http_stream);
    *stream = (struct http_stream){
        .job.handle = pool_new_handle(),
        .authority = url_authority(&url),
        .label =
            request->label ? text_copy(request->label) : text_format("%s %s", method, url.path),
        .started_ms = clock_steady_ms(),
        .line_limit = reply_limit_of(request),
        .unread_limit = unread_limit,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .reply.headers = json_object(),
    };
    if (!handle_configure(stream->job.handle, request, &url, &stream->lists, err))
        return false;
    set_callbacks(stream);
    pool_add(&stream->job);
    *ret = TAKE(stream);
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

static void await_end(struct http_stream *stream)
{
    WITH_LOCK(&stream->mutex);
    stream->is_end_awaited = true;
    while (!stream->is_finished)
        pthread_cond_wait(&stream->changed, &stream->mutex);
}

bool http_send(const struct http_request *request, struct http_reply *ret, struct error *err)
{
    http_reply_release(ret);
    struct http_request bounded = *request;
    if (!bounded.timeout_ms)
        bounded.timeout_ms = DEFAULT_TIMEOUT_MS;

    CLEANUP(stream_free_at) struct http_stream *stream = NULL;
    if (!start(&bounded, reply_limit_of(request), &stream, err))
        return false;
    await_end(stream);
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
    /* A reader may fall behind by many lines, but not without end. */
    return start(request, reply_limit_of(request) + DEFAULT_REPLY_LIMIT, ret, err);
}

bool http_stream_status(struct http_stream *stream, int *ret, struct error *err)
{
    WITH_LOCK(&stream->mutex);
    while (!stream->reply.status && !stream->is_finished && !stream->is_cancelled)
        pthread_cond_wait(&stream->changed, &stream->mutex);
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
    WITH_LOCK(&stream->mutex);
    size_t length = 0;
    while (!stream->is_cancelled) {
        const char *first = buffer_text(&stream->reply.body) + stream->consumed;
        size_t unread = stream->reply.body.length - stream->consumed;
        const char *end = memchr(first + length, '\n', unread - length);
        length = end ? (size_t)(end - first) : unread;
        if (length > stream->line_limit)
            return error_set(err, ERROR_UNCERTAIN, "%s sent a line of more than %zu bytes",
                             stream->authority, stream->line_limit);
        if (end) {
            *ret = take_line(stream, length);
            return true;
        }
        if (stream->is_finished)
            break;
        pthread_cond_wait(&stream->changed, &stream->mutex);
    }
    if (!check_outcome(stream, err))
        return false;
    *ret = length ? take_line(stream, length) : NULL;
    return true;
}

static void wake_as_cancelled(struct http_stream *stream)
{
    WITH_LOCK(&stream->mutex);
    stream->is_cancelled = true;
    pthread_cond_broadcast(&stream->changed);
}

void http_stream_cancel(struct http_stream *stream)
{
    wake_as_cancelled(stream);
    pool_abort(&stream->job);
}

void http_stream_close(struct http_stream *stream)
{
    pool_abort(&stream->job);
    await_end(stream);
    trace_outcome(stream);
    stream_free(stream);
}
