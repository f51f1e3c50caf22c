/* A project's documents without their secrets, to store; and the way back. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/compile/internal.h"

#include "graph/manifest.h"
#include <string.h>

/* The PATH of a setting that reaches `path` in the document; NULL if none can. */
static const char *setting_for(const struct project *project, const struct document *document,
                               const char *path)
{
    const char *root = document->role == DOCUMENT_RESOURCE_GRAPH         ? "spec.params."
                       : project_definition_of(project, document->value) ? "spec."
                                                                         : NULL;
    return root && text_starts_with(path, root) ? path + strlen(root) : NULL;
}

/* Keeps the type, by which a setting that supplies the value again is read. */
static json_t *blank_like(const json_t *value)
{
    return json_is_number(value)    ? json_integer(0)
           : json_is_boolean(value) ? json_false()
           : json_is_array(value)   ? json_array()
           : json_is_object(value)  ? json_object()
                                    : json_null();
}

json_t *project_inputs(const struct project *project)
{
    json_t *documents = json_array(), *secrets = json_array();
    for (size_t i = 0; i < project->document_count; i++) {
        const struct document *document = &project->documents[i];
        json_auto_t *paths = document_secret_paths(project, document);
        json_t *copy = json_deep_copy(document->value);
        for (size_t p = 0; p < json_array_size(paths); p++) {
            const char *path = json_string_value(json_array_get(paths, p));
            const json_t *value = json_at(document->value, path), *set = secret_content(value);
            json_put(copy, path, blank_like(set ? set : value));
            json_array_append_new(secrets, json_pack("{s:I, s:s, s:s*, s:b}", "document",
                                                     (json_int_t)i, "path", path, "setting",
                                                     setting_for(project, document, path), "inFile",
                                                     !secret_within(value)));
        }
        json_array_append_new(documents, copy);
    }
    return json_pack("{s:o, s:o}", "documents", documents, "secrets", secrets);
}

static bool is_same_at(const json_t *left, const json_t *right, const char *path)
{
    return json_same(json_at(left, path), json_at(right, path));
}

static const json_t *lent_value(const struct project *project, const json_t *borrower,
                                const char *path)
{
    /* A resource is known by its id, so a lender whose list has since changed must not be asked. */
    const char *list_end = text_starts_with(path, "spec.resources[") ? strchr(path, ']') : NULL;
    AUTO_FREE char *id_path =
        list_end ? text_format("%.*s].id", (int)(list_end - path), path) : text_copy("kind");

    for (size_t i = 0; i < project->document_count; i++) {
        const json_t *lender = project->documents[i].value;
        if (is_same_at(lender, borrower, "kind") && is_same_at(lender, borrower, "metadata.name") &&
            is_same_at(lender, borrower, "metadata.namespace") &&
            is_same_at(lender, borrower, id_path))
            return json_at(lender, path);
    }
    return NULL;
}

bool project_restore_inputs(struct project *project, const json_t *inputs,
                            const struct project *lender, json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    json_auto_t *documents = json_deep_copy(json_object_get(inputs, "documents"));
    const json_t *secrets = json_object_get(inputs, "secrets");
    /* A secret may be the text of a file. */
    for (size_t i = 0; i < project->document_count && json_array_size(secrets); i++)
        if (project->documents[i].origin.file)
            document_include_files(&project->documents[i],
                                   !manifest_is(project->documents[i].value, "", "Secret"),
                                   &diagnostics);
    if (!json_is_array(documents))
        report_text((struct reporter){.diagnostics = &diagnostics}, "", NULL,
                    "the saved input has no documents");

    for (size_t i = 0; i < json_array_size(secrets); i++) {
        const json_t *secret = json_array_get(secrets, i);
        json_t *document =
            json_array_get(documents, (size_t)json_integer_value(json_at(secret, "document")));
        const char *path = json_text_at(secret, "path");
        if (!json_is_object(document) || !path)
            continue;
        /* What a file holds where a setting was given is only the value that it replaced. */
        const json_t *value = lent_value(lender ?: project, document, path);
        if (value && (json_is_true(json_object_get(secret, "inFile")) || secret_within(value)))
            json_put(document, path, json_share(value));
        else
            json_array_append_new(project->missing_secrets, json_share(secret));
    }
    for (size_t i = 0; i < project->document_count; i++)
        if (project->documents[i].role == DOCUMENT_POLICY)
            json_array_append(project->policies, project->documents[i].value);
    project_drop_documents(project);
    project->is_restored = true;
    if (documents)
        documents_add(documents, (struct origin){0}, &project->documents, &project->document_count,
                      &diagnostics);
    return project_tell(project, &diagnostics, errors);
}

static bool is_set_secretly(const struct project *project, const char *path)
{
    for (size_t i = 0; i < project->setting_count; i++)
        if (project->settings[i].is_secret && path_is_within(path, project->settings[i].path))
            return true;
    return false;
}

void project_check_secrets(const struct project *project, struct diagnostics *diagnostics)
{
    for (size_t i = 0; i < json_array_size(project->missing_secrets); i++) {
        const json_t *secret = json_array_get(project->missing_secrets, i);
        size_t index = (size_t)json_integer_value(json_at(secret, "document"));
        const json_t *document =
            index < project->document_count ? project->documents[index].value : NULL;
        const char *path = json_text_at(secret, "path"), *setting = json_text_at(secret, "setting");
        if (setting && is_set_secretly(project, setting))
            continue;
        const char *name = json_text_at(document, "metadata.name");
        AUTO_FREE char *hint = setting ? text_format("give it with --set-secret %s=VALUE", setting)
                                       : text_copy("give the file that holds it with -f");
        report_text((struct reporter){.diagnostics = diagnostics}, "", hint,
                    "%s %s: %s is a secret, so it was not stored", json_text_at(document, "kind"),
                    name ? name : "", path);
    }
}
