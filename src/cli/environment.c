#include "cli/environment.h"

#include <libgen.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/flag_values.h"
#include "cli/services.h"
#include "graph/limits.h"
#include "graph/yaml/yaml.h"
#include "kube/kube.h"
#include "store/address.h"

#define SETTINGS_KEY "stackctl"
#define SETTINGS "scope namespace region role profile state context"

/* No excerpt, as a values file may hold a secret. */
static bool refuse(struct invocation *invocation, const struct yaml_file *file, const char *path,
                   struct error *err)
{
    error_place(err, yaml_locate(file, file->documents[0].place, path, YAML_AT_KEY));
    return invocation_fail(invocation, err);
}

/* A folder is relative to the file, so that the state is the same from every directory. */
static json_t *state_address(const char *file, const char *address)
{
    AUTO_FREE char *copy = text_copy(file);
    const char *folder = dirname(copy);
    bool is_relative =
        store_address_is_local(address) && *address != '/' && !text_equal(folder, ".");
    AUTO_FREE char *whole = is_relative ? text_format("%s/%s", folder, address) : NULL;
    return json_string_nocheck(whole ?: address);
}

static bool read_setting(const struct yaml_file *file, const char *name, const json_t *value,
                         json_t *settings, struct error *err)
{
    if (!text_is_one_of(name, SETTINGS)) {
        AUTO_FREE char *nearest = words_nearest(name, SETTINGS);
        error_format(err, ERROR_INVALID, SETTINGS_KEY ": \"%s\" is not one of: " SETTINGS, name);
        return nearest ? error_hint(err, "did you mean \"%s\"?", nearest) : false;
    }
    const char *text = json_string_value(value), *attached;
    AUTO_FREE char *word = text_format("--%s", name);
    if (!text || !*text)
        return error_set(err, ERROR_INVALID, SETTINGS_KEY ".%s must be text", name);
    if (!flag_check_value(flag_find(word, &attached), text, err))
        return false;
    json_object_set_new(settings, word,
                        text_equal(name, "state") ? state_address(file->name, text)
                                                  : json_string(text));
    return true;
}

static bool read_document(struct invocation *invocation, const struct yaml_file *file,
                          json_t *settings)
{
    json_t *document = file->documents[0].value, *given = json_object_get(document, SETTINGS_KEY);
    struct error err;
    if (file->document_count > 1 || !json_is_object(document) || json_at(document, "apiVersion") ||
        (given && !json_is_object(given))) {
        error_format(
            &err, ERROR_INVALID,
            "a values file is one mapping of parameters, with settings under \"" SETTINGS_KEY "\"");
        if (json_at(document, "apiVersion"))
            error_format_hint(&err, "give a manifest with -f");
        return refuse(invocation, file, "", &err);
    }
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        AUTO_BUFFER path = {0};
        path_add_key(&path, SETTINGS_KEY);
        path_add_key(&path, name);
        if (!read_setting(file, name, value, settings, &err))
            return refuse(invocation, file, path.data, &err);
    }
    AUTO_FREE char *mended = text_mend_utf8(file->name);
    json_object_foreach (document, name, value) {
        AUTO_BUFFER path = {0};
        path_add_key(&path, name);
        if (value != given && !json_is_null(value))
            json_array_append_new(
                invocation->values,
                json_pack("{ss+, ss, sO}", "file", mended, ":", "name", path.data, "value", value));
    }
    return true;
}

static bool read_file(struct invocation *invocation, const char *path, json_t *settings)
{
    AUTO_BUFFER text = {0};
    struct error err;
    if (!file_read(path, LIMIT_FILE_BYTES, &text, &err))
        return invocation_fail(invocation, &err);
    json_auto_t *errors = json_array();
    CLEANUP(yaml_file_free_at)
    struct yaml_file *file = yaml_file_read(path, buffer_text(&text), text.length, errors);
    json_array_extend(invocation->errors, errors);
    if (!json_is_blank(errors))
        return false;
    /* As a failed download leaves it. Going on would apply the defaults, to the default state. */
    if (!file->document_count)
        return invocation_refuse(invocation, ERROR_INVALID, "write {} if that is meant",
                                 "%s holds no values", path);
    return read_document(invocation, file, settings);
}

static bool take_context_namespace(struct invocation *invocation)
{
    struct arguments *arguments = &invocation->arguments;
    if (!arguments_has(arguments, FLAG_CONTEXT_NAMESPACE) || arguments->values[FLAG_NAMESPACE])
        return true;
    struct kube *kube = services_new_kube(arguments);
    const char *namespace = NULL;
    struct error err;
    bool ok = kube_context_namespace(kube, &namespace, &err);
    if (ok)
        arguments->values[FLAG_NAMESPACE] =
            json_pack("[s]", namespace && *namespace ? namespace : "default");
    kube_free(kube);
    return ok || invocation_fail(invocation, &err);
}

bool environment_load(struct invocation *invocation)
{
    struct arguments *arguments = &invocation->arguments;
    if (arguments->command == &help_command)
        return true;
    const json_t *paths = arguments->values[FLAG_VALUES];
    json_auto_t *settings = json_object();
    invocation->values = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (!read_file(invocation, json_string_value(json_array_get(paths, i)), settings))
            return false;
    const char *word, *attached;
    json_t *value;
    json_object_foreach (settings, word, value)
        if (!arguments->values[flag_find(word, &attached)])
            arguments->values[flag_find(word, &attached)] = json_pack("[O]", value);
    return take_context_namespace(invocation);
}
