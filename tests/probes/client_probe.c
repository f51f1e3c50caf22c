/* Lets the Python tests drive the HTTP layer, the AWS client and the stores directly. Each line
 * of input is a command, {"do": NAME, ...}, and is answered by {"result": ...} or {"error": ...}.
 */
#include "aws/client.h"
#include "aws/endpoint.h"
#include "base/json.h"
#include "base/text.h"
#include "base/thread.h"
#include "kube/kube.h"
#include "net/http.h"
#include "store/address.h"

#include <stdio.h>

static struct aws_client *client;
static struct kube *kube;
static struct store *store;
static struct store_lock *lock;
static struct http_stream *stream;

static json_t *answer_to(const json_t *command);

static struct aws_scope scope_of(const json_t *command)
{
    return (struct aws_scope){json_text_at(command, "region"), json_at(command, "roles")};
}

static bool do_call(const json_t *command, json_t **ret, struct error *err)
{
    const struct aws_request request = {
        .scope = scope_of(command),
        .service = json_text_at(command, "service"),
        .operation = json_text_at(command, "operation"),
        .input = json_at(command, "input"),
        .is_unrepeatable = json_is_true(json_at(command, "unrepeatable")),
        .timeout_ms = json_integer_value(json_at(command, "timeout_ms")),
    };
    const char *items = json_text_at(command, "items");
    return items ? aws_call_paged(client, &request, items, ret, err)
                 : aws_call(client, &request, ret, err);
}

static bool do_caller(const json_t *command, json_t **ret, struct error *err)
{
    const struct aws_scope scope = scope_of(command);
    struct aws_caller caller;
    if (!aws_caller(client, &scope, &caller, err))
        return false;
    *ret = json_pack("[s, s, s]", caller.account, caller.partition, caller.arn);
    return true;
}

/* Sends nothing. */
static bool do_endpoint(const json_t *command, json_t **ret, struct error *err)
{
    json_auto_t *sections = json_object();
    const struct aws_settings settings = {.sections = sections, .profile_name = "none"};
    AUTO_ENDPOINT endpoint = {0};
    if (!aws_endpoint_resolve(&settings, aws_service_find(json_text_at(command, "service")),
                              json_text_at(command, "region"), &endpoint, err))
        return false;
    *ret = json_pack("[s, s]", endpoint.url.host, endpoint.signing_region);
    return true;
}

static bool do_eks_token(const json_t *command, json_t **ret, struct error *err)
{
    const struct aws_scope scope = scope_of(command);
    AUTO_FREE char *token = NULL;
    if (!aws_eks_token(client, &scope, json_text_at(command, "cluster"), &token, err))
        return false;
    *ret = json_string(token);
    return true;
}

static struct http_request http_request_of(const json_t *command)
{
    return (struct http_request){
        .method = json_text_at(command, "method"),
        .url = json_text_at(command, "url"),
        .headers = json_at(command, "headers"),
        .body = json_text_at(command, "body"),
        .body_length = json_string_length(json_at(command, "body")),
        .tls = {.ca_file = json_text_at(command, "ca_file"),
                .ca_pem = json_text_at(command, "ca_pem"),
                .certificate_pem = json_text_at(command, "certificate_pem"),
                .key_pem = json_text_at(command, "key_pem"),
                .server_name = json_text_at(command, "server_name"),
                .skips_verification = json_is_true(json_at(command, "insecure"))},
        .proxy = json_text_at(command, "proxy"),
        .timeout_ms = json_integer_value(json_at(command, "timeout_ms")),
        .reply_limit = (size_t)json_integer_value(json_at(command, "reply_limit")),
    };
}

static bool do_http(const json_t *command, json_t **ret, struct error *err)
{
    const struct http_request request = http_request_of(command);
    AUTO_REPLY reply = {0};
    if (!http_send(&request, &reply, err))
        return false;
    *ret = json_pack("{s:i, s:O, s:s}", "status", reply.status, "headers", reply.headers, "body",
                     buffer_text(&reply.body));
    return true;
}

static bool do_stream(const json_t *command, json_t **ret, struct error *err)
{
    const struct http_request request = http_request_of(command);
    int status;
    if (!http_stream_open(&request, &stream, err) || !http_stream_status(stream, &status, err))
        return false;
    *ret = json_integer(status);
    return true;
}

static bool do_line(const json_t *command, json_t **ret, struct error *err)
{
    AUTO_FREE char *line = NULL;
    if (!http_stream_line(stream, &line, err))
        return false;
    *ret = json_string(line);
    return true;
}

static bool do_cancel(const json_t *command, json_t **ret, struct error *err)
{
    http_stream_cancel(stream);
    return true;
}

static bool do_open(const json_t *command, json_t **ret, struct error *err)
{
    if (!store_open(json_text_at(command, "url"), client, kube, &store, err))
        return false;
    *ret = json_string(store->location);
    return true;
}

static bool do_list(const json_t *command, json_t **ret, struct error *err)
{
    return store->ops->list(store, ret, err);
}

static bool do_readers(const json_t *command, json_t **ret, struct error *err)
{
    json_t *candidates;
    json_t *unreadable;
    if (!store->ops->readers(store, json_text_at(command, "stack"), &candidates, &unreadable, err))
        return false;
    *ret = json_pack("[o, o]", candidates, unreadable);
    return true;
}

static bool do_load(const json_t *command, json_t **ret, struct error *err)
{
    return store->ops->load(store, json_text_at(command, "stack"), ret, err);
}

static bool do_lock(const json_t *command, json_t **ret, struct error *err)
{
    const char *stack = json_text_at(command, "stack");
    return store->ops->lock(store, stack, json_text_at(command, "who"), &lock, err);
}

static bool do_commit(const json_t *command, json_t **ret, struct error *err)
{
    return store->ops->commit(lock, json_at(command, "changes"), err);
}

static bool do_check(const json_t *command, json_t **ret, struct error *err)
{
    return store->ops->check(lock, err);
}

static bool do_unlock(const json_t *command, json_t **ret, struct error *err)
{
    store->ops->unlock(TAKE(lock));
    return true;
}

static bool do_break(const json_t *command, json_t **ret, struct error *err)
{
    return store->ops->break_lock(store, json_text_at(command, "stack"), err);
}

static void *answer_on_thread(void *command)
{
    return answer_to(command);
}

static bool do_together(const json_t *command, json_t **ret, struct error *err)
{
    const json_t *commands = json_at(command, "commands");
    AUTO_FREE pthread_t *threads = memory_allocate(json_array_size(commands), sizeof(pthread_t));
    for (size_t i = 0; i < json_array_size(commands); i++)
        threads[i] = thread_start(answer_on_thread, json_array_get(commands, i));
    *ret = json_array();
    for (size_t i = 0; i < json_array_size(commands); i++) {
        void *answer;
        pthread_join(threads[i], &answer);
        json_array_append_new(*ret, answer);
    }
    return true;
}

static json_t *answer_to(const json_t *command)
{
    static const struct {
        const char *name;
        bool (*run)(const json_t *command, json_t **ret, struct error *err);
    } commands[] = {
        {"call", do_call},         {"caller", do_caller},     {"eks_token", do_eks_token},
        {"endpoint", do_endpoint}, {"http", do_http},         {"stream", do_stream},
        {"line", do_line},         {"cancel", do_cancel},     {"open", do_open},
        {"list", do_list},         {"load", do_load},         {"lock", do_lock},
        {"commit", do_commit},     {"check", do_check},       {"unlock", do_unlock},
        {"break", do_break},       {"together", do_together}, {"readers", do_readers},
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!text_equal(commands[i].name, json_text_at(command, "do")))
            continue;
        json_t *result = NULL;
        struct error err;
        if (commands[i].run(command, &result, &err))
            return json_pack("{s:o?}", "result", result);
        return json_pack("{s:o}", "error", error_to_json(&err));
    }
    abort();
}

static void print_trace(const char *line, void *context)
{
    fprintf(stderr, "%s\n", line);
}

/* The one argument, if any, is the profile. */
int main(int argument_count, char **arguments)
{
    http_set_trace(print_trace, NULL);
    client = aws_client_new(&(struct aws_options){.profile = arguments[1]});
    kube = kube_new(&(struct kube_options){0});
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        json_auto_t *command = json_loads(line, JSON_ALLOW_NUL, NULL);
        json_auto_t *answer = answer_to(command);
        AUTO_FREE char *text = json_canonical(answer);
        puts(text);
        fflush(stdout);
    }
    if (lock)
        store->ops->unlock(TAKE(lock));
    store_close_at(&store);
    http_stream_close_at(&stream);
    aws_client_free(TAKE(client));
    kube_free(TAKE(kube));
    /* Nothing may stay reachable, or a leak would go unreported. */
    store = NULL;
    stream = NULL;
    return 0;
}
