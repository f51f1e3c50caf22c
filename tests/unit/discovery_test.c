/* Discovery by many threads at once, against a server whose first answer for one group hangs. */
#include "base/clock.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/text.h"
#include "base/thread.h"
#include "kube/cluster.h"
#include "kube/discovery.h"
#include "tests/unit/support/check.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <string.h>

enum { ASKERS = 8, PATIENCE_MS = 60 * 1000 };

struct server {
    struct latch is_asked;
    struct latch may_answer;
    atomic_uint requests; /* these three are of the slow group */
    atomic_uint running;
    atomic_bool has_overlapped;
};

struct asker {
    struct kube *kube;
    pthread_t thread;
    bool has_found;
};

/* The kind is made just after the first request was read. */
static bool has_slow_group_the_kind(struct server *server)
{
    if (server->running++)
        server->has_overlapped = true;
    bool is_first = server->requests++ == 0;
    latch_open(&server->is_asked);
    latch_wait(&server->may_answer, PATIENCE_MS);
    server->running--;
    return !is_first;
}

static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_state)
{
    bool has_kind = !text_equal(path, "/apis/slow/v1") || has_slow_group_the_kind(server);
    char *body = has_kind ? "{\"resources\": [{\"kind\": \"Note\", \"name\": \"notes\"}]}" : "{}";
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), body, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return result;
}

static bool finds_note(struct kube *kube, const char *api_version)
{
    const struct kube_resource *resource;
    struct error err;
    return kube_discover(kube, api_version, "Note", &resource, &err);
}

static size_t count_waiting(struct kube *kube)
{
    WITH_LOCK(&kube->discoveries.lock);
    return kube->discoveries.waiting;
}

static void *ask(void *context)
{
    struct asker *asker = context;
    asker->has_found = finds_note(asker->kube, "slow/v1");
    return NULL;
}

static void askers_share_a_request_but_not_a_stale_absence(void **state)
{
    struct server server = {.is_asked = LATCH_INITIALIZER, .may_answer = LATCH_INITIALIZER};
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Daemon *daemon =
        MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0, NULL,
                         NULL, answer, &server, MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_END);
    int port = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    CLEANUP(kube_free_at) struct kube *kube = kube_new(&(struct kube_options){0});
    kube->config = parse_json("{'cluster': {'proxy-url': ''}}");
    json_put(kube->config, "cluster.server", json_sprintf("http://127.0.0.1:%d", port));

    struct asker askers[ASKERS];
    for (size_t i = 0; i < ASKERS; i++) {
        askers[i] = (struct asker){.kube = kube};
        askers[i].thread = thread_start(ask, &askers[i]);
        assert_true(latch_wait(&server.is_asked, PATIENCE_MS));
    }
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    while (count_waiting(kube) < ASKERS - 1 && clock_steady_ms() < deadline_ms)
        sched_yield();
    assert_int_equal(count_waiting(kube), ASKERS - 1);
    assert_true(finds_note(kube, "other/v1"));
    assert_int_equal(server.running, 1);

    latch_open(&server.may_answer);
    for (size_t i = 0; i < ASKERS; i++)
        pthread_join(askers[i].thread, NULL);
    MHD_stop_daemon(daemon);
    assert_false(server.has_overlapped);
    for (size_t i = 1; i < ASKERS; i++)
        assert_true(askers[i].has_found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(askers_share_a_request_but_not_a_stale_absence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
