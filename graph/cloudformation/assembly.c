/* Reads what `cdk synth` wrote: the manifest, its stacks and their assets. */
#include "base/file.h"
#include "graph/cloudformation/internal.h"
#include "graph/limits.h"

#include <string.h>

#define MANIFEST "manifest.json"

bool directory_is_assembly(const char *path)
{
    AUTO_FREE char *manifest = text_format("%s/" MANIFEST, path);
    AUTO_BUFFER bytes = {0};
    return file_read(manifest, LIMIT_FILE_BYTES, &bytes, &(struct error){0}) &&
           (strstr(buffer_text(&bytes), "\"aws:cloudformation:stack\"") ||
            strstr(buffer_text(&bytes), "\"cdk:cloud-assembly\""));
}

static bool read_json(const char *root, const char *folder, const char *name, json_t **ret,
                      struct error *err)
{
    AUTO_FREE char *path = NULL;
    AUTO_BUFFER bytes = {0};
    return path_within(root, folder, name ?: "", &path, err) &&
           file_read(path, LIMIT_FILE_BYTES, &bytes, err) &&
           yaml_read_value(path, buffer_text(&bytes), bytes.length, ret, err);
}

static bool add_destinations(const char *id, const json_t *asset, bool is_image, json_t *assets,
                             struct error *err)
{
    json_t *source = json_at(asset, "source");
    const char *name;
    json_t *destination;
    json_object_foreach (json_at(asset, "destinations"), name, destination) {
        const char *store = json_text_at(destination, is_image ? "repositoryName" : "bucketName");
        const char *key = json_text_at(destination, is_image ? "imageTag" : "objectKey");
        const char *path = json_text_at(source, is_image ? "directory" : "path");
        if (!store || !key || !*key || !path)
            return error_set(err, ERROR_INVALID, "the asset %s %s", id,
                             json_at(source, "executable")
                                 ? "is made by a program, which stackctl does not run"
                                 : "lacks its source or its destination");
        json_array_append_new(
            assets, json_pack("{ss, ss, ss, sb, sO*}", "store", store, "key", key, "path", path,
                              "isZipped", text_equal(json_text_at(source, "packaging"), "zip"),
                              "build", is_image ? source : NULL));
    }
    return true;
}

static bool read_assets(const char *root, const char *folder, const json_t *artifact,
                        json_t *assets, struct error *err)
{
    json_auto_t *manifest = NULL;
    if (!read_json(root, folder, json_text_at(artifact, "properties.file"), &manifest, err))
        return false;
    const char *id;
    json_t *asset;
    for (struct words section = {.rest = "files dockerImages"}; words_next(&section);)
        json_object_foreach (json_object_get(manifest, section.word), id, asset)
            if (!add_destinations(id, asset, text_equal(section.word, "dockerImages"), assets, err))
                return false;
    return true;
}

/* A construct may have found its own input wrong, and `cdk deploy` would then refuse. */
static bool check_has_no_errors(const char *root, const char *folder, const json_t *artifact,
                                struct error *err)
{
    const char *more = json_text_at(artifact, "additionalMetadataFile");
    json_auto_t *others = NULL;
    if (more && !read_json(root, folder, more, &others, err))
        return false;
    json_auto_t *metadata =
        json_overlay(json_at(artifact, "metadata"), others ?: json_at(artifact, "metadata"));
    const char *path;
    json_t *entries;
    json_object_foreach (metadata, path, entries)
        for (size_t i = 0; i < json_array_size(entries); i++)
            if (text_equal(json_text_at(json_array_get(entries, i), "type"), "aws:cdk:error"))
                return error_set(err, ERROR_INVALID, "the app reports an error at %s: %s", path,
                                 json_text_at(json_array_get(entries, i), "data") ?: "");
    return true;
}

static const char *name_of(const json_t *artifacts, const char *id)
{
    return json_text_at(json_object_get(artifacts, id), "properties.stackName") ?: id;
}

/* From aws://ACCOUNT/REGION. */
static void add_environment(json_t *stack, const char *environment)
{
    AUTO_FREE char *copy =
        text_copy(text_starts_with(environment, "aws://") ? environment + strlen("aws://")
                                                          : "unknown-account/unknown-region");
    char *region = copy;
    const char *account = strsep(&region, "/");
    json_put(stack, "account",
             text_equal(account, "unknown-account") ? NULL : json_string(account));
    json_put(stack, "region", text_equal(region, "unknown-region") ? NULL : json_string(region));
}

static bool read_stack_artifact(const char *root, const char *folder, const json_t *artifacts,
                                const char *id, json_t *stacks, struct error *err)
{
    const json_t *artifact = json_object_get(artifacts, id);
    json_t *stack = json_pack(
        "{ss, ss, sO*, ss, ss, ss, s[], s[], sb, sb}", "id", id, "name", name_of(artifacts, id),
        "title", json_at(artifact, "displayName"), "root", root, "folder", folder, "file",
        json_text_at(artifact, "properties.templateFile") ?: "", "dependencies", "assets",
        "isProtected", json_is_true(json_at(artifact, "properties.terminationProtection")),
        "hasTags", !json_is_blank(json_at(artifact, "properties.tags")));
    if (!stack)
        return error_set(err, ERROR_INVALID, "the path of the assembly is not UTF-8 text");
    json_array_append_new(stacks, stack);
    add_environment(stack, json_text_at(artifact, "environment"));
    const json_t *dependencies = json_at(artifact, "dependencies");
    for (size_t i = 0; i < json_array_size(dependencies); i++) {
        const char *other = json_string_value(json_array_get(dependencies, i)) ?: "";
        const char *type = json_text_at(json_object_get(artifacts, other), "type");
        if (text_equal(type, "aws:cloudformation:stack"))
            json_strings_add(json_at(stack, "dependencies"), name_of(artifacts, other));
        if (text_equal(type, "cdk:asset-manifest") &&
            !read_assets(root, folder, json_object_get(artifacts, other), json_at(stack, "assets"),
                         err))
            return false;
    }
    return check_has_no_errors(root, folder, artifact, err);
}

static bool read_assembly(const char *root, const char *folder, size_t depth, json_t *stacks,
                          struct error *err)
{
    json_auto_t *manifest = NULL;
    if (depth > LIMIT_STACK_DEPTH || json_array_size(stacks) > LIMIT_COLLECTION)
        return error_set(err, ERROR_LIMIT,
                         "the assembly goes beyond the limit of %d levels, or of %d stacks",
                         LIMIT_STACK_DEPTH, LIMIT_COLLECTION);
    if (!read_json(root, folder, MANIFEST, &manifest, err))
        return false;
    if (!json_is_blank(json_at(manifest, "missing"))) {
        error_format(err, ERROR_INVALID,
                     "the app has dummy values where it looks something up in the account");
        return error_hint(
            err, "run \"cdk synth\" with credentials, so that it fills in cdk.context.json");
    }
    const char *id;
    json_t *artifact;
    json_object_foreach (json_at(manifest, "artifacts"), id, artifact) {
        const char *type = json_text_at(artifact, "type");
        AUTO_FREE char *inner = NULL;
        if (text_equal(type, "aws:cloudformation:stack") &&
            !read_stack_artifact(root, folder, json_at(manifest, "artifacts"), id, stacks, err))
            return false;
        if (text_equal(type, "cdk:cloud-assembly") &&
            (!path_within(root, folder, json_text_at(artifact, "properties.directoryName") ?: "",
                          &inner, err) ||
             !read_assembly(root, inner, depth + 1, stacks, err)))
            return false;
    }
    return true;
}

static void choose(const json_t *stacks, const char *name, json_t *chosen)
{
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        json_t *stack = json_array_get(stacks, i);
        bool is_named = text_equal(json_text_at(stack, "name"), name) ||
                        text_equal(json_text_at(stack, "id"), name) ||
                        text_equal(json_text_at(stack, "title"), name);
        if ((name && !is_named) || json_object_get(chosen, json_text_at(stack, "id")))
            continue;
        json_object_set(chosen, json_text_at(stack, "id"), stack);
        for (size_t j = 0; j < json_array_size(json_at(stack, "dependencies")); j++)
            choose(stacks, json_string_value(json_array_get(json_at(stack, "dependencies"), j)),
                   chosen);
    }
}

/* As `cdk deploy` does, it takes those that the chosen ones depend on too. */
static bool choose_stacks(const struct project *project, const json_t *stacks, json_t *chosen,
                          struct error *err)
{
    if (json_is_blank(project->chosen_stacks))
        choose(stacks, NULL, chosen);
    for (size_t i = 0; i < json_array_size(project->chosen_stacks); i++) {
        const char *name = json_string_value(json_array_get(project->chosen_stacks, i));
        json_auto_t *own = json_object();
        choose(stacks, name, own);
        json_object_update(chosen, own);
        if (!json_is_blank(own))
            continue;
        AUTO_BUFFER names = {0};
        for (size_t j = 0; j < json_array_size(stacks); j++)
            buffer_printf(&names, "%s%s", j ? ", " : "",
                          json_text_at(json_array_get(stacks, j), "name"));
        error_format(err, ERROR_INVALID, "the assembly has no stack \"%s\"", name);
        return error_hint(err, "it has %s", buffer_text(&names));
    }
    return true;
}

static bool add_stack(struct project *project, json_t *stack, struct diagnostics *diagnostics,
                      struct error *err)
{
    AUTO_FREE char *path = NULL;
    AUTO_BUFFER bytes = {0};
    if (!path_within(json_text_at(stack, "root"), json_text_at(stack, "folder"),
                     json_text_at(stack, "file"), &path, err) ||
        !file_read(path, LIMIT_FILE_BYTES, &bytes, err))
        return false;
    struct yaml_file *file =
        project_parse_file(project, path, buffer_text(&bytes), bytes.length, diagnostics);
    if (file->document_count != 1 || !file->documents[0].is_template)
        return error_set(err, ERROR_INVALID, "%s is not a template that can be read", path);
    *APPEND(project->templates, project->template_count) =
        (struct template_source){file, file->documents, json_incref(stack)};
    return true;
}

void project_add_assembly(struct project *project, const char *path,
                          struct diagnostics *diagnostics)
{
    json_auto_t *stacks = json_array();
    json_auto_t *chosen = json_object();
    struct error err;
    bool ok =
        read_assembly(path, path, 0, stacks, &err) && choose_stacks(project, stacks, chosen, &err);
    const char *id;
    json_t *stack;
    json_object_foreach (chosen, id, stack)
        ok = ok && add_stack(project, stack, diagnostics, &err);
    if (!ok)
        diagnostics_add(diagnostics, error_to_json(&err));
}
