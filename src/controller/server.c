#include "controller/server.h"

#include "base/text.h"

#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

enum { CONNECTION_LIMIT = 64, IDLE_SECONDS = 10 };

struct server {
    struct MHD_Daemon *daemon;
};

static unsigned respond(const struct server_handlers *handlers, const char *method,
                        const char *path, struct buffer *body)
{
    if (!text_equal(method, "GET") && !text_equal(method, "HEAD"))
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    if (text_equal(path, "/metrics")) {
        handlers->write_metrics(handlers->context, body);
        return MHD_HTTP_OK;
    }
    if (!text_equal(path, "/healthz") && !text_equal(path, "/readyz"))
        return MHD_HTTP_NOT_FOUND;
    bool is_well = text_equal(path, "/healthz") || handlers->is_ready(handlers->context);
    buffer_add_text(body, is_well ? "ok\n" : "not ready\n");
    return is_well ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

static enum MHD_Result answer(void *handlers, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_state)
{
    AUTO_BUFFER body = {0};
    unsigned status = respond(handlers, method, path, &body);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.length, body.data, MHD_RESPMEM_MUST_COPY);
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static int listen_at(const struct addrinfo *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    close(listener);
    return -1;
}

/* Without a host, IPv6 is tried first: its socket takes IPv4 as well. */
static bool open_listener(const char *host, const char *port, int *ret, struct error *err)
{
    const char *const hosts[] = {*host ? host : "::", *host ? NULL : "0.0.0.0"};
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    for (size_t i = 0; i < COUNT_OF(hosts) && hosts[i]; i++) {
        struct addrinfo *found;
        int failure = getaddrinfo(hosts[i], port, &hints, &found);
        if (failure)
            return error_set(err, ERROR_INVALID, "%s", gai_strerror(failure));
        *ret = listen_at(found);
        if (*ret < 0)
            error_format(err, ERROR_FAILED, "%m");
        freeaddrinfo(found);
        if (*ret >= 0)
            return true;
    }
    return false;
}

bool server_start(const char *address, const struct server_handlers *handlers, struct server **ret,
                  struct error *err)
{
    const char *colon = strrchr(address, ':');
    if (!colon || !colon[1] || strtol(colon + 1, NULL, 10) > UINT16_MAX)
        return error_set(err, ERROR_INVALID, "--listen is HOST:PORT or :PORT, not \"%s\"", address);
    size_t bracket = address[0] == '[' && colon[-1] == ']';
    AUTO_FREE char *host =
        text_copy_part(address + bracket, (size_t)(colon - address) - 2 * bracket);
    int listener;
    if (!open_listener(host, colon + 1, &listener, err))
        return error_wrap(err, "cannot listen on %s", address);

    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, (void *)handlers,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!daemon)
        return error_set(err, ERROR_FAILED, "cannot serve on %s", address);
    *ret = NEW(struct server);
    (*ret)->daemon = daemon;
    return true;
}

int server_port(const struct server *server)
{
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void server_stop(struct server *server)
{
    MHD_stop_daemon(server->daemon);
    free(server);
}
