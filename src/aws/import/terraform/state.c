/* The two forms of a state: the stored one, and the one that `terraform show -json` prints. */
#include "aws/import/terraform/parts.h"
#include "graph/yaml/yaml.h"

#include <string.h>

#define GET_ONE "give what \"terraform state pull\" or \"terraform show -json\" prints"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

struct reader {
    json_t *instances;
    json_t *secrets;
    bool is_damaged;
};

static void add_secrets(struct reader *reader, const json_t *value)
{
    if (json_string_length(value))
        json_array_append(reader->secrets, (json_t *)value);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_secrets(reader, json_array_get(value, i));
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        add_secrets(reader, member);
}

/* `marks` has the shape of the value, with true at each sensitive place. */
static void add_marked(struct reader *reader, const json_t *value, const json_t *marks)
{
    if (json_is_true(marks))
        add_secrets(reader, value);
    for (size_t i = 0; i < json_array_size(marks); i++)
        add_marked(reader, json_array_get(value, i), json_array_get(marks, i));
    const char *key;
    json_t *mark;
    json_object_foreach ((json_t *)marks, key, mark)
        add_marked(reader, json_object_get(value, key), mark);
}

/* A step is {type: get_attr, value: NAME} or {type: index, value: {value: KEY}}. Where one cannot
 * be followed, as into a set, all that is there counts. */
static void add_at_path(struct reader *reader, const json_t *value, const json_t *path)
{
    for (size_t i = 0; i < json_array_size(path); i++) {
        const json_t *step = json_at(json_array_get(path, i), "value");
        const json_t *key = json_is_object(step) ? json_at(step, "value") : step;
        if (json_is_string(key) && json_is_object(value))
            value = json_object_get(value, json_string_value(key));
        else if (json_is_integer(key) && json_is_array(value))
            value = json_array_get(value, (size_t)json_integer_value(key));
        else
            break;
    }
    add_secrets(reader, value);
}

/* Older versions record only what the configuration marks, and not what the provider does. */
static void add_by_name(struct reader *reader, const json_t *attributes)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)attributes, name, value)
        if (text_ends_with(name, "password") || text_starts_with(name, "private_key") ||
            text_is_one_of(name, "secret secret_string client_secret auth_token"))
            add_secrets(reader, value);
}

static void add_outputs(struct reader *reader, const json_t *outputs)
{
    const char *name;
    json_t *output;
    json_object_foreach ((json_t *)outputs, name, output)
        add_marked(reader, json_at(output, "value"), json_at(output, "sensitive"));
}

/* Gives the end of the key whose opening bracket is at `at`, or NULL. */
static const char *after_key(const char *at)
{
    bool is_quoted = false;
    for (; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (*at == ']' && !is_quoted)
            return at + 1;
    }
    return NULL;
}

/* It is written into Terraform's configuration, so it must be nothing but names. NULL otherwise. */
static char *without_keys(const char *address)
{
    AUTO_BUFFER block = {0};
    for (const char *at = address; *at;) {
        if (*at == '[')
            at = after_key(at);
        else if (strchr(NAME_LETTERS ".", *at) || (unsigned char)*at > 127)
            buffer_add_char(&block, *at++);
        else
            at = NULL;
        if (!at)
            return NULL;
    }
    return buffer_take(&block);
}

/* The names and keys in the address, without the words that tell nothing. */
static char *label_of(const char *address, const char *type)
{
    AUTO_BUFFER label = {0};
    for (const char *at = address; *at; at += *at != '\0') {
        AUTO_FREE char *word = text_copy_part(at, strcspn(at, ".["));
        if (!text_is_one_of(word, "module this") && !text_equal(word, type))
            buffer_printf(&label, "%s ", word);
        at += strlen(word);
    }
    return buffer_take(&label);
}

static void add_instance(struct reader *reader, const json_t *resource, const char *module,
                         const json_t *key, const json_t *attributes, bool is_deposed)
{
    const char *type = json_text_at(resource, "type");
    const char *name = json_text_at(resource, "name");
    add_by_name(reader, attributes);
    if (text_is_one_of(json_text_at(resource, "mode"), "data ephemeral"))
        return;
    AUTO_FREE char *quoted = key && !json_is_null(key) ? json_dumps(key, JSON_ENCODE_ANY) : NULL;
    AUTO_FREE char *address =
        text_format("%s%s%s.%s%s%s%s", module ?: "", module ? "." : "", type ?: "", name ?: "",
                    quoted ? "[" : "", quoted ?: "", quoted ? "]" : "");
    AUTO_FREE char *block = without_keys(address);
    if (!type || !name || !block || !json_is_object(attributes)) {
        reader->is_damaged = true;
        return;
    }
    AUTO_FREE char *label = label_of(address, type);
    json_array_append_new(reader->instances,
                          json_pack("{ss, ss, ss, ss, sO, sb}", "address", address, "block", block,
                                    "label", label, "type", type, "attributes", attributes,
                                    "isDeposed", is_deposed));
}

static void read_stored(struct reader *reader, const json_t *state)
{
    const json_t *resources = json_at(state, "resources");
    reader->is_damaged = !json_is_array(resources);
    add_outputs(reader, json_at(state, "outputs"));
    for (size_t i = 0; i < json_array_size(resources); i++) {
        const json_t *resource = json_array_get(resources, i);
        reader->is_damaged |= !json_is_array(json_at(resource, "instances"));
        size_t index;
        json_t *instance;
        json_array_foreach (json_at(resource, "instances"), index, instance) {
            const json_t *attributes = json_at(instance, "attributes");
            const json_t *paths = json_at(instance, "sensitive_attributes");
            for (size_t j = 0; j < json_array_size(paths); j++)
                add_at_path(reader, attributes, json_array_get(paths, j));
            add_instance(reader, resource, json_text_at(resource, "module"),
                         json_at(instance, "index_key"), attributes, json_at(instance, "deposed"));
        }
    }
}

static void read_module(struct reader *reader, const json_t *module)
{
    size_t index;
    json_t *each;
    json_array_foreach (json_at(module, "resources"), index, each) {
        add_marked(reader, json_at(each, "values"), json_at(each, "sensitive_values"));
        add_instance(reader, each, json_text_at(module, "address"), json_at(each, "index"),
                     json_at(each, "values"), json_at(each, "deposed_key"));
    }
    json_array_foreach (json_at(module, "child_modules"), index, each)
        read_module(reader, each);
}

/* Why it is neither form; or NULL. */
static const char *what_else(const json_t *state)
{
    if (json_at(state, "encrypted_data"))
        return "it is encrypted";
    if (json_at(state, "backend"))
        return "it only says where the state is kept";
    if (json_at(state, "planned_values"))
        return "it is a plan, not a state";
    const char *format = json_text_at(state, "format_version");
    if (format)
        return text_starts_with(format, "0.") || text_starts_with(format, "1.")
                   ? NULL
                   : "its format is newer than this stackctl knows";
    const json_t *version = json_at(state, "version");
    if (!json_is_integer(version))
        return "it is not a Terraform state";
    return json_integer_value(version) == 4  ? NULL
           : json_integer_value(version) < 4 ? "it is from before Terraform 0.12"
                                             : "its format is newer than this stackctl knows";
}

bool terraform_list_instances(const char *name, const char *bytes, size_t length, json_t **ret,
                              json_t *secrets, struct error *err)
{
    json_auto_t *state = NULL;
    if (!yaml_read_value(name, bytes, length, &state, err)) {
        if (err->kind == ERROR_LIMIT)
            return false;
        /* The reader's own message may quote a secret. */
        int line = err->line;
        error_format(err, ERROR_INVALID, "%s is damaged: it is not valid JSON at line %d", name,
                     line);
        return error_hint(err, GET_ONE);
    }
    json_auto_t *instances = json_array();
    struct reader reader = {instances, secrets, false};
    const char *problem = what_else(state);
    if (!problem && json_at(state, "format_version")) {
        add_outputs(&reader, json_at(state, "values.outputs"));
        read_module(&reader, json_at(state, "values.root_module"));
    } else if (!problem) {
        read_stored(&reader, state);
    }
    if (!problem && reader.is_damaged)
        problem = "it is damaged: a resource lacks its type, name or attributes";
    if (!problem && json_is_blank(instances))
        problem = "it has no resources";
    if (problem) {
        error_format(err, ERROR_INVALID, "cannot import from %s: %s", name, problem);
        return error_hint(err, GET_ONE);
    }
    *ret = TAKE(instances);
    return true;
}
