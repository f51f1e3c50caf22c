/* HTTP for every thread, over connections that are kept for the next request.
 *
 * A request is sent at most once and redirects are not followed; see net/retry.h for trying again.
 * Any status is a success here. A failure is one of:
 *   ERROR_UNAVAILABLE  nothing was sent, so nothing happened
 *   ERROR_UNCERTAIN    it was sent, perhaps in part, and no whole reply came (or one too large)
 *   ERROR_CREDENTIALS  the server's certificate is not trusted, or ours is unusable; nothing sent
 *   ERROR_INVALID      the URL or a header is malformed; nothing sent */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

/* Zero values verify the server against the system's authorities. */
struct http_tls {
    const char *ca_file; /* either of these two replaces the system's authorities */
    const char *ca_pem;
    const char *certificate_pem; /* the client's own */
    const char *key_pem;
    const char *server_name; /* asked for and verified in place of the URL's host */
    bool skips_verification;
};

/* Everything is borrowed until the function that was given it returns. */
struct http_request {
    const char *method; /* NULL is GET */
    const char *url;
    const json_t *headers; /* name to a string, or to an array of strings; may be NULL */
    const char *body;
    size_t body_length;
    struct http_tls tls;
    const char *proxy;          /* NULL follows HTTPS_PROXY and NO_PROXY; "" uses none */
    const char *no_proxy;       /* in place of NO_PROXY; may be NULL */
    int64_t connect_timeout_ms; /* 0 is 5 seconds */
    int64_t timeout_ms;         /* for all of it; 0 is 60 seconds, or no limit for a stream */
    size_t reply_limit;         /* in bytes, or for each line of a stream; 0 is 64 MiB */
    bool ignores_reply_headers;
    const char *label; /* names it in the trace, in place of its method and path */
};

/* Owns its members. */
struct http_reply {
    int status;
    json_t *headers; /* lower-case name to value; NULL if they were ignored */
    struct buffer body;
};

#define AUTO_REPLY CLEANUP(http_reply_release) struct http_reply

/* Blocks until the whole reply is in `ret`, whose earlier content is released: start it as {0}. */
bool http_send(const struct http_request *request, struct http_reply *ret, struct error *err)
    MUST_CHECK;
/* Borrowed; NULL if absent. `name` is in lower case. */
const char *http_reply_header(const struct http_reply *reply, const char *name);
void http_reply_release(struct http_reply *reply);

/* A reply that is read while it arrives, by one thread. */
struct http_stream;

/* Copies the request, which is sent on the first wait. Only a malformed request fails here. */
bool http_stream_open(const struct http_request *request, struct http_stream **ret,
                      struct error *err) MUST_CHECK;
/* Blocks until the status has come. */
bool http_stream_status(struct http_stream *stream, int *ret, struct error *err) MUST_CHECK;
/* Blocks for the next line, which the caller frees, without its line end; NULL after the last. */
bool http_stream_line(struct http_stream *stream, char **ret, struct error *err) MUST_CHECK;
/* From any thread: the present and all later waits fail with ERROR_CANCELLED. */
void http_stream_cancel(struct http_stream *stream);
/* Ends the request if it is still running. No other thread may be using the stream. */
void http_stream_close(struct http_stream *stream);
DEFINE_CLEANUP(struct http_stream, http_stream_close)

/* Set before the first request. `trace` is called on any thread with one line for each finished
 * request, which never holds a body, a header, a password or a query. */
void http_set_trace(void (*trace)(const char *line, void *context), void *context);
