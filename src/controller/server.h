/* Serves /healthz, /readyz and /metrics. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* Borrowed while the server runs. The callbacks run on its thread. */
struct server_handlers {
    bool (*is_ready)(void *context);
    void (*write_metrics)(void *context, struct buffer *out);
    void *context;
};

struct server;

/* `address` is HOST:PORT, [IPV6]:PORT, or :PORT for every interface. Port 0 takes a free one. */
bool server_start(const char *address, const struct server_handlers *handlers, struct server **ret,
                  struct error *err) MUST_CHECK;
int server_port(const struct server *server);
void server_stop(struct server *server);
DEFINE_CLEANUP(struct server, server_stop)
