#include "aws/cloudformation/dynamic_references.h"

#include "aws/driver/common.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "base/wipe.h"
#include "base/words.h"
#include "graph/cloudformation/account.h"
#include "graph/manifest.h"

#include <string.h>

#define OPENING "{{resolve:"

enum { ARN_PARTS = 7 };

struct resolution {
    struct driver *direct;
    const struct call *call;
    json_t *secret_paths;
    struct buffer path;
    bool is_in_list;
};

static bool ask(const struct resolution *resolution, const char *service, const char *operation,
                json_t *input, json_t **ret, struct error *err)
{
    json_auto_t *taken = input;
    const struct aws_request request = {.service = service, .operation = operation, .input = taken};
    return aws_driver_call(resolution->direct, resolution->call, &request, NULL, ret, err);
}

static bool add_parameter(const struct resolution *resolution, const char *name, bool is_secure,
                          struct buffer *out, struct error *err)
{
    json_auto_t *reply = NULL;
    if (!ask(resolution, "ssm", "GetParameter",
             json_pack("{ss, sb}", "Name", name, "WithDecryption", is_secure), &reply, err))
        return error_wrap(err, "the parameter %s", name);
    if (!is_secure && text_equal(json_text_at(reply, "Parameter.Type"), "SecureString"))
        return error_set(err, ERROR_INVALID,
                         "the parameter %s is a SecureString, so it needs ssm-secure", name);
    buffer_add_text(out, json_text_at(reply, "Parameter.Value") ?: "");
    return true;
}

static const char *next_part(char **rest)
{
    const char *part = strsep(rest, ":");
    return part && *part ? part : NULL;
}

/* ID:SecretString:KEY:STAGE:VERSION, of which all but the first may be empty. */
static bool add_secret(const struct resolution *resolution, char *reference, struct buffer *out,
                       struct error *err)
{
    char *rest = reference;
    for (int i = text_starts_with(reference, "arn:") ? ARN_PARTS : 1; rest && i; i--)
        rest = strchr(rest, ':') ? strchr(rest, ':') + 1 : NULL;
    if (rest)
        rest[-1] = '\0';
    next_part(&rest);
    const char *key = next_part(&rest);
    const char *stage = next_part(&rest);
    json_auto_t *reply = NULL;
    if (!ask(resolution, "secretsmanager", "GetSecretValue",
             json_pack("{ss, ss*, ss*}", "SecretId", reference, "VersionStage", stage, "VersionId",
                       next_part(&rest)),
             &reply, err))
        return error_wrap(err, "the secret %s", reference);
    const char *text = json_text_at(reply, "SecretString");
    json_auto_t *document = key && text ? json_loads(text, 0, NULL) : NULL;
    const json_t *member = json_object_get(document, key ?: "");
    if (!text || (key && !member))
        return error_set(err, ERROR_INVALID, "the secret %s has no %s", reference, key ?: "text");
    AUTO_FREE char *spelled = json_canonical(member);
    buffer_add_text(out, key ? json_string_value(member) ?: spelled : text);
    return true;
}

static bool resolve_text(struct resolution *resolution, const char *rest, struct buffer *out,
                         struct error *err)
{
    for (const char *start, *end; (start = strstr(rest, OPENING)) && (end = strstr(start, "}}"));
         rest = end + 2) {
        AUTO_FREE char *inside =
            text_copy_part(start + strlen(OPENING), (size_t)(end - start) - strlen(OPENING));
        char *name = inside;
        const char *service = strsep(&name, ":");
        bool is_plain = text_equal(service, "ssm");
        buffer_add(out, rest, (size_t)(start - rest));
        if (!name || !text_is_one_of(service, "ssm ssm-secure secretsmanager"))
            return error_set(err, ERROR_INVALID,
                             "a dynamic reference must be to ssm, ssm-secure or secretsmanager");
        if (!is_plain && !resolution->secret_paths)
            buffer_add(out, start, (size_t)(end + 2 - start));
        else if (text_equal(service, "secretsmanager")
                     ? !add_secret(resolution, name, out, err)
                     : !add_parameter(resolution, name, !is_plain, out, err))
            return false;
    }
    buffer_add_text(out, rest);
    return true;
}

static bool resolve_within(struct resolution *resolution, json_t *value, struct error *err)
{
    if (unknown_source(value))
        return true;
    const char *text = json_string_value(value);
    if (text && strstr(text, OPENING)) {
        AUTO_BUFFER resolved = {0};
        if (!resolve_text(resolution, text, &resolved, err))
            return error_wrap(err, "%s", resolution->path.data);
        json_array_append_new(resolution->secret_paths, json_string(resolution->path.data));
        json_string_set(value, buffer_text(&resolved));
        buffer_wipe(&resolved);
    }
    size_t length = resolution->path.length;
    /* A list is secret as a whole, so what is in one goes by the list's path. */
    bool was_in_list = resolution->is_in_list;
    resolution->is_in_list |= json_is_array(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!resolve_within(resolution, json_array_get(value, i), err))
            return false;
    resolution->is_in_list = was_in_list;
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        if (!resolution->is_in_list)
            path_add_key(&resolution->path, key);
        if (!resolve_within(resolution, member, err))
            return false;
        buffer_truncate(&resolution->path, length);
    }
    return true;
}

bool resolve_dynamic_references(struct driver *direct, const struct call *call, json_t *fields,
                                json_t *secret_paths, struct error *err)
{
    struct resolution resolution = {direct, call, .secret_paths = secret_paths};
    bool ok = !manifest_annotation(call->document, ANNOTATION_TEMPLATE) ||
              resolve_within(&resolution, fields, err);
    buffer_release(&resolution.path);
    return ok;
}

void dynamic_references_need(const json_t *manifest, json_t *actions)
{
    AUTO_FREE char *text = json_canonical(manifest);
    if (strstr(text, OPENING "ssm"))
        json_strings_add(actions, "ssm:GetParameter");
    if (strstr(text, OPENING "secretsmanager"))
        json_strings_add(actions, "secretsmanager:GetSecretValue");
}
