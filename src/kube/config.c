#include "kube/config.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "graph/yaml/yaml.h"
#include "net/url.h"

#include <string.h>

#define SERVICE_ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount/"

static const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value ? value : NULL;
}

static void anchor_path(json_t *entry, const char *member, const char *file)
{
    const char *path = json_text_at(entry, member);
    const char *folder_end = strrchr(file, '/');
    if (path && *path && *path != '/' && folder_end)
        json_put(entry, member, json_sprintf("%.*s/%s", (int)(folder_end - file), file, path));
}

static void anchor_paths(json_t *entry, const char *file)
{
    static const char *const members[] = {"certificate-authority", "client-certificate",
                                          "client-key", "tokenFile"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        anchor_path(entry, members[i], file);

    /* A bare command is looked for on the PATH. */
    const char *command = json_text_at(entry, "exec.command");
    if (command && strchr(command, '/'))
        anchor_path(entry, "exec.command", file);
}

/* Of several files, the first to give a name defines it. */
static void merge_section(json_t *merged, const json_t *document, const char *section,
                          const char *file)
{
    AUTO_FREE char *list_name = text_format("%ss", section);
    json_t *by_name = json_object_get(merged, section);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(document, list_name), index, item) {
        const char *name = json_text_at(item, "name");
        if (!name || json_object_get(by_name, name))
            continue;
        const json_t *given = json_object_get(item, section);
        json_t *entry = json_is_object(given) ? json_deep_copy(given) : json_object();
        anchor_paths(entry, file);
        json_object_set_new(by_name, name, entry);
    }
}

static bool merge_file(json_t *merged, const char *file, struct error *err)
{
    AUTO_BUFFER text = {0};
    json_auto_t *document = NULL;
    if (!file_read(file, KUBE_FILE_LIMIT, &text, err) ||
        !yaml_read_value(file, buffer_text(&text), text.length, &document, err))
        return false;
    if (!json_is_object(document) && !json_is_null(document))
        return error_set(err, ERROR_CREDENTIALS, "%s is not a kubeconfig", file);

    merge_section(merged, document, "cluster", file);
    merge_section(merged, document, "user", file);
    merge_section(merged, document, "context", file);
    if (json_is_blank(json_object_get(merged, "current-context")))
        json_put(merged, "current-context", json_share(json_at(document, "current-context")));
    return true;
}

static bool merge_files(json_t *merged, const struct kube_options *options, struct error *err)
{
    if (options->kubeconfig)
        return merge_file(merged, options->kubeconfig, err);

    AUTO_FREE char *files = NULL;
    if (setting("KUBECONFIG"))
        files = text_copy(setting("KUBECONFIG"));
    else if (setting("HOME"))
        files = text_format("%s/.kube/config", setting("HOME"));

    char *rest = files;
    for (const char *file; (file = strsep(&rest, ":"));)
        if (*file && !merge_file(merged, file, err) && err->kind != ERROR_ABSENT)
            return false;
    return true;
}

static bool read_pem(json_t *entry, const char *member, const char *into, struct error *err)
{
    AUTO_FREE char *inline_member = text_format("%s-data", member);
    const char *encoded = json_text_at(entry, inline_member);
    const char *file = json_text_at(entry, member);
    AUTO_BUFFER pem = {0};
    if (encoded && *encoded) {
        if (!base64_decode(encoded, strlen(encoded), &pem))
            return error_set(err, ERROR_CREDENTIALS, "%s is not base64", inline_member);
    } else if (file && *file && !file_read(file, KUBE_FILE_LIMIT, &pem, err)) {
        return error_wrap(err, "%s", member);
    }
    if (pem.length)
        json_object_set_new(entry, into, json_string_nocheck(pem.data));
    return true;
}

static bool finish(json_t *cluster, json_t *user, json_t **ret, struct error *err)
{
    const char *server = json_text_at(cluster, "server");
    AUTO_URL url = {0};
    if (!server || !url_parse(server, &url))
        return error_set(err, ERROR_CREDENTIALS, "the cluster's server is not an http(s) URL");
    if (!json_is_blank(json_object_get(user, "auth-provider"))) {
        error_format(err, ERROR_CREDENTIALS, "auth-provider is not supported");
        return error_hint(err, "use the provider's exec plugin instead");
    }
    if (!read_pem(cluster, "certificate-authority", "caPEM", err) ||
        !read_pem(user, "client-certificate", "certificatePEM", err) ||
        !read_pem(user, "client-key", "keyPEM", err))
        return false;
    *ret = json_pack("{s:O, s:O}", "cluster", cluster, "user", user);
    return true;
}

static bool load_in_cluster(json_t **ret, struct error *err)
{
    const char *host = setting("KUBERNETES_SERVICE_HOST");
    const char *port = setting("KUBERNETES_SERVICE_PORT");
    if (!host || !port) {
        error_format(err, ERROR_CREDENTIALS, "no Kubernetes cluster is configured");
        text_copy_into(err->code, sizeof(err->code), KUBE_UNCONFIGURED);
        return error_hint(err, "give --kubeconfig or --context, or set KUBECONFIG");
    }
    json_t *server = strchr(host, ':') ? json_sprintf("https://[%s]:%s", host, port)
                                       : json_sprintf("https://%s:%s", host, port);
    json_auto_t *cluster = json_pack("{s:o?, s:s}", "server", server, "certificate-authority",
                                     SERVICE_ACCOUNT_FOLDER "ca.crt");
    json_auto_t *user = json_pack("{s:s}", "tokenFile", SERVICE_ACCOUNT_FOLDER "token");
    return finish(cluster, user, ret, err);
}

static bool find_entry(const json_t *merged, const char *section, const char *name, json_t **ret,
                       struct error *err)
{
    json_t *by_name = json_object_get(merged, section);
    *ret = json_object_get(by_name, name ? name : "");
    if (*ret)
        return true;

    error_format(err, ERROR_CREDENTIALS, "there is no %s \"%s\"", section, name ? name : "");
    struct suggestion suggestion = {.word = name ? name : ""};
    const char *candidate;
    json_t *entry;
    json_object_foreach (by_name, candidate, entry)
        suggestion_offer(&suggestion, candidate);
    return suggestion.best ? error_hint(err, "did you mean \"%s\"?", suggestion.best) : false;
}

static bool load(const struct kube_options *options, json_t **ret, struct error *err)
{
    json_auto_t *merged = json_pack("{s:{}, s:{}, s:{}}", "cluster", "user", "context");
    if (!merge_files(merged, options, err))
        return false;

    const char *name = options->context ?: json_text_at(merged, "current-context");
    if (!name || !*name) {
        if (!options->kubeconfig && json_is_blank(json_object_get(merged, "context")))
            return load_in_cluster(ret, err);
        error_format(err, ERROR_CREDENTIALS, "there is no current context");
        return error_hint(err, "choose one with --context");
    }

    json_t *context, *cluster;
    if (!find_entry(merged, "context", name, &context, err) ||
        !find_entry(merged, "cluster", json_text_at(context, "cluster"), &cluster, err))
        return false;
    json_auto_t *anonymous = json_object();
    json_t *user = anonymous;
    if (!json_is_blank(json_object_get(context, "user")) &&
        !find_entry(merged, "user", json_text_at(context, "user"), &user, err))
        return false;
    if (!finish(cluster, user, ret, err))
        return false;
    json_object_set_new(*ret, "context", json_string(name));
    json_object_set(*ret, "namespace", json_object_get(context, "namespace"));
    return true;
}

bool kube_config_load(const struct kube_options *options, json_t **ret, struct error *err)
{
    if (load(options, ret, err))
        return true;
    /* A missing file must not be taken for a missing object. */
    err->kind = ERROR_CREDENTIALS;
    return text_equal(err->code, KUBE_UNCONFIGURED) ? false : error_wrap(err, "kubeconfig");
}
