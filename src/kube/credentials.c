#include "kube/credentials.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/process.h"
#include "base/text.h"
#include "kube/config.h"
#include "kube/timestamp.h"

#include <string.h>
#include <unistd.h>

enum {
    TOKEN_FILE_LIFE_MS = 60 * 1000, /* the kubelet rotates the file well before it expires */
    SOURCE_TOKEN_LIFE_MS = 8 * 60 * 1000,
    EXPIRY_MARGIN_MS = 10 * 1000,
    PLUGIN_TIMEOUT_MS = 5 * 60 * 1000, /* it may be waiting for a person to sign in */
};

static bool read_token_file(const char *file, json_t *into, struct error *err)
{
    AUTO_BUFFER text = {0};
    if (!file_read(file, KUBE_FILE_LIMIT, &text, err))
        return false;
    const char *token = buffer_text(&text) + strspn(buffer_text(&text), " \t\r\n");
    json_object_set_new(into, "token", json_stringn(token, strcspn(token, " \t\r\n")));
    return true;
}

static json_t *plugin_environment(const json_t *config, bool is_interactive)
{
    const json_t *plugin = json_at(config, "user.exec");
    json_auto_t *request =
        json_pack("{s:O*, s:s, s:{s:b}}", "apiVersion", json_at(plugin, "apiVersion"), "kind",
                  "ExecCredential", "spec", "interactive", is_interactive);
    if (json_is_true(json_at(plugin, "provideClusterInfo"))) {
        json_t *cluster = json_copy(json_at(config, "cluster"));
        json_object_del(cluster, "caPEM");
        json_put(request, "spec.cluster", cluster);
    }
    AUTO_FREE char *request_text = json_canonical(request);
    json_t *environment = json_pack("{s:s}", "KUBERNETES_EXEC_INFO", request_text);

    size_t index;
    json_t *variable;
    json_array_foreach (json_at(plugin, "env"), index, variable)
        if (json_text_at(variable, "name") && json_text_at(variable, "value"))
            json_object_set(environment, json_text_at(variable, "name"),
                            json_at(variable, "value"));
    return environment;
}

/* Gives the plugin's ExecCredential. */
static bool run_plugin(const json_t *config, json_t **ret, struct error *err)
{
    const json_t *plugin = json_at(config, "user.exec");
    const char *command = json_text_at(plugin, "command");
    if (!command)
        return error_set(err, ERROR_CREDENTIALS, "the exec plugin has no command");
    json_auto_t *arguments = json_pack("[s]", command);
    json_array_extend(arguments, json_at(plugin, "args"));

    bool is_interactive =
        !text_equal(json_text_at(plugin, "interactiveMode"), "Never") && isatty(STDIN_FILENO);
    json_auto_t *environment = plugin_environment(config, is_interactive);
    struct process_request request = {.arguments = arguments,
                                      .environment = environment,
                                      .is_interactive = is_interactive,
                                      .timeout_ms = PLUGIN_TIMEOUT_MS};
    AUTO_BUFFER output = {0};
    if (!process_run(&request, &output, err)) {
        const char *hint = json_text_at(plugin, "installHint");
        return hint && err->kind == ERROR_ABSENT ? error_hint(err, "%s", hint) : false;
    }

    json_auto_t *answer = json_loads(buffer_text(&output), 0, NULL);
    if (!json_text_at(answer, "status.token") && !json_text_at(answer, "status.clientKeyData"))
        return error_set(err, ERROR_CREDENTIALS, "%s printed no ExecCredential", command);
    *ret = TAKE(answer);
    return true;
}

static bool ask_plugin(const json_t *config, json_t *into, int64_t *expires_ms, struct error *err)
{
    json_auto_t *answer = NULL;
    if (!run_plugin(config, &answer, err))
        return false;
    json_auto_t *given =
        json_pack("{s:s*, s:s*, s:s*}", "token", json_text_at(answer, "status.token"),
                  "certificatePEM", json_text_at(answer, "status.clientCertificateData"), "keyPEM",
                  json_text_at(answer, "status.clientKeyData"));
    json_object_update(into, given);
    int64_t expiry = kube_timestamp_parse(json_text_at(answer, "status.expirationTimestamp"));
    if (expiry)
        *expires_ms = expiry - EXPIRY_MARGIN_MS;
    return true;
}

static bool fetch(const struct kube_credentials *credentials, const json_t *config, json_t *into,
                  int64_t *expires_ms, struct error *err)
{
    if (credentials->source) {
        AUTO_FREE char *token = NULL;
        if (!credentials->source(credentials->context, &token, err))
            return false;
        json_object_set_new(into, "token", json_string(token));
        *expires_ms = clock_wall_ms() + SOURCE_TOKEN_LIFE_MS;
        return true;
    }
    if (!json_is_blank(json_at(config, "user.tokenFile"))) {
        *expires_ms = clock_wall_ms() + TOKEN_FILE_LIFE_MS;
        return read_token_file(json_text_at(config, "user.tokenFile") ?: "", into, err);
    }
    bool is_given = json_object_size(into) > 0;
    return is_given || json_is_blank(json_at(config, "user.exec")) ||
           ask_plugin(config, into, expires_ms, err);
}

struct renewal {
    struct kube_credentials *credentials;
    const json_t *config;
};

static bool is_due(struct kube_credentials *credentials)
{
    WITH_LOCK(&credentials->lock);
    return clock_wall_ms() >= credentials->expires_ms;
}

static bool renew_if_due(void *context, const char *key, struct error *err)
{
    const struct renewal *renewal = context;
    struct kube_credentials *credentials = renewal->credentials;
    const json_t *config = renewal->config;
    if (!is_due(credentials))
        return true;
    json_auto_t *fresh = json_pack(
        "{s:s*, s:O*, s:O*}", "token", json_text_at(config, "user.token"), "certificatePEM",
        json_at(config, "user.certificatePEM"), "keyPEM", json_at(config, "user.keyPEM"));
    int64_t expires_ms = INT64_MAX;
    if (!fetch(credentials, config, fresh, &expires_ms, err)) {
        err->kind = ERROR_CREDENTIALS;
        return error_wrap(err, "cannot get credentials for the cluster");
    }
    WITH_LOCK(&credentials->lock);
    json_decref(credentials->current);
    credentials->current = TAKE(fresh);
    credentials->expires_ms = expires_ms;
    return true;
}

bool kube_credentials_get(struct kube_credentials *credentials, const json_t *config, json_t **ret,
                          struct error *err)
{
    struct renewal renewal = {credentials, config};
    if (is_due(credentials) &&
        !single_flight_do(&credentials->renewing, "", renew_if_due, &renewal, NULL, err))
        return false;
    WITH_LOCK(&credentials->lock);
    *ret = json_incref(credentials->current);
    return true;
}

void kube_credentials_reject(struct kube_credentials *credentials, const json_t *rejected)
{
    WITH_LOCK(&credentials->lock);
    if (credentials->current == rejected)
        credentials->expires_ms = 0;
}
