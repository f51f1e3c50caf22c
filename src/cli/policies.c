#include "cli/policies.h"

#include "base/file.h"
#include "base/json.h"
#include "cli/view/values.h"
#include "graph/yaml/yaml.h"

enum { LARGEST_POLICY_FILE = 8 << 20 };

static bool is_known(const struct policies *policies, const json_t *document)
{
    for (size_t i = 0; i < json_array_size(policies->documents); i++)
        if (json_same(json_array_get(policies->documents, i), document))
            return true;
    return false;
}

/* `file` is NULL for a document whose text is not at hand. */
static json_t *describe_problem(const json_t *problem, const struct yaml_file *file,
                                const struct yaml_document *document)
{
    const char *path = value_text(problem, "path");
    struct error err;
    error_format(&err, ERROR_INVALID, "%s", value_text(problem, "message"));
    error_format_hint(&err, "%s", value_text(problem, "hint"));
    if (!file) {
        error_format_context(&err, "policy %s: %s",
                             value_text(json_at(document->value, "metadata"), "name"), path);
        return error_to_json(&err);
    }

    struct position where = yaml_locate(file, document->place, path, YAML_AT_VALUE);
    error_place(&err, where);
    json_t *error = error_to_json(&err);
    /* Some other document, given by mistake, may hold a secret. */
    if (value_is(document->value, "kind", POLICY_KIND)) {
        AUTO_FREE char *excerpt = yaml_excerpt(file, where);
        json_put(error, "excerpt", excerpt ? json_string(excerpt) : NULL);
    }
    return error;
}

static void add_document(struct policies *policies, const struct yaml_file *file,
                         const struct yaml_document *document, json_t *errors)
{
    if (is_known(policies, document->value))
        return;
    json_array_append(policies->documents, document->value);

    json_auto_t *problems = json_array();
    if (policy_set_add(policies->set, document->value, problems))
        return;
    for (size_t i = 0; i < json_array_size(problems); i++)
        json_array_append_new(errors,
                              describe_problem(json_array_get(problems, i), file, document));
}

static void add_file(struct policies *policies, struct invocation *invocation, const char *path)
{
    AUTO_BUFFER text = {0};
    struct error err;
    if (!file_read(path, LARGEST_POLICY_FILE, &text, &err)) {
        invocation_add_error(invocation, &err);
        return;
    }

    size_t known = json_array_size(invocation->errors);
    CLEANUP(yaml_file_free_at)
    struct yaml_file *file =
        yaml_file_read(path, buffer_text(&text), text.length, invocation->errors);
    if (file->document_count == 0 && json_array_size(invocation->errors) == known)
        invocation_add_refusal(invocation, ERROR_INVALID, NULL, "%s holds no %s", path,
                               POLICY_KIND);
    for (size_t i = 0; i < file->document_count; i++)
        add_document(policies, file, &file->documents[i], invocation->errors);
}

bool policies_load(struct policies *policies, struct invocation *invocation)
{
    policies->set = policy_set_new();
    policies->documents = json_array();

    size_t known = json_array_size(invocation->errors);
    const json_t *paths = invocation->arguments.values[FLAG_POLICY];
    for (size_t i = 0; i < json_array_size(paths); i++)
        add_file(policies, invocation, json_string_value(json_array_get(paths, i)));
    return json_array_size(invocation->errors) == known;
}

bool policies_add(struct policies *policies, struct invocation *invocation, const json_t *documents)
{
    size_t known = json_array_size(invocation->errors);
    for (size_t i = 0; i < json_array_size(documents); i++)
        add_document(policies, NULL, &(struct yaml_document){.value = json_array_get(documents, i)},
                     invocation->errors);
    return json_array_size(invocation->errors) == known;
}

void policies_release(struct policies *policies)
{
    policy_set_free(policies->set);
    json_decref(policies->documents);
}
