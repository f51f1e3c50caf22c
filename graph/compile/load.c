/* From paths and texts to documents, as their authors meant them. */
#include "graph/base/file.h"
#include "graph/base/json.h"
#include "graph/base/words.h"
#include "graph/compile/internal.h"
#include "graph/lifecycle.h"
#include "graph/limits.h"
#include "graph/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define FORMAT_VERSION "v1alpha1"

bool check_type_fields(const json_t *value, struct reporter reporter)
{
    static const char *const keys[] = {"apiVersion", "kind"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *text = json_text_at(value, keys[i]);
        if (text && *text)
            continue;
        struct suggestion suggestion = {.word = keys[i]};
        const char *key;
        json_t *member;
        json_object_foreach ((json_t *)value, key, member)
            if (!text_equal(key, keys[i]))
                suggestion_offer(&suggestion, key);
        AUTO_FREE char *hint =
            suggestion.best ? text_format("is \"%s\" a slip for it?", suggestion.best) : NULL;
        report_text(reporter, "", hint, "every manifest needs %s, as a string", keys[i]);
        return false;
    }
    return true;
}

static enum document_role role_of(const json_t *value)
{
    if (manifest_is(value, STACKCTL_GROUP, "ResourceGraph"))
        return DOCUMENT_RESOURCE_GRAPH;
    if (manifest_is(value, STACKCTL_GROUP, "StackPolicy"))
        return DOCUMENT_POLICY;
    if (manifest_is(value, KRO_GROUP, "ResourceGraphDefinition"))
        return DOCUMENT_DEFINITION;
    const json_t *local = manifest_annotation(value, "config.kubernetes.io/local-config");
    if (json_is_true(local) || text_equal(json_string_value(local), "true"))
        return DOCUMENT_LOCAL;
    return manifest_is(value, CRD_GROUP, "CustomResourceDefinition") ? DOCUMENT_CRD
                                                                     : DOCUMENT_OTHER;
}

/* Leaves out what a server adds, so that the output of `kubectl get` reads as its source did. */
static json_t *cleaned(const json_t *value)
{
    if (!json_is_object(json_object_get(value, "metadata")))
        return json_share(value);
    json_t *copy = manifest_editable(value);
    json_t *metadata = json_object_get(copy, "metadata");
    json_t *annotations = json_object_get(metadata, "annotations");
    bool is_exported = json_object_get(metadata, "resourceVersion");
    size_t annotation_count = json_object_size(annotations);

    json_object_del(copy, "status");
    json_object_del(metadata, "managedFields");
    json_object_del(annotations, "kubectl.kubernetes.io/last-applied-configuration");
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe (annotations, next, key, member)
        if (is_exported && lifecycle_is_mark(key))
            json_object_del(annotations, key);
    if (annotation_count && !json_object_size(annotations))
        json_object_del(metadata, "annotations");
    return copy;
}

static bool check_version(const json_t *value, enum document_role role, struct reporter reporter)
{
    const char *kind = json_text_at(value, "kind");
    const char *wanted = role == DOCUMENT_DEFINITION       ? KRO_GROUP "/" FORMAT_VERSION
                         : role == DOCUMENT_RESOURCE_GRAPH ? STACKCTL_GROUP "/" FORMAT_VERSION
                                                           : NULL;
    if (!wanted || text_equal(json_text_at(value, "apiVersion"), wanted))
        return true;
    report_text(reporter, "apiVersion", NULL, "a %s must be %s", kind, wanted);
    return false;
}

static bool is_list(const json_t *value)
{
    return text_ends_with(json_text_at(value, "kind"), "List") && !json_object_get(value, "spec") &&
           json_object_get(value, "items");
}

void project_take_value(const json_t *value, struct origin origin, struct document **documents,
                        size_t *count, struct diagnostics *diagnostics)
{
    struct reporter reporter = {diagnostics, origin, NULL};
    if (json_is_array(value) || is_list(value)) {
        const json_t *items = is_list(value) ? json_object_get(value, "items") : value;
        origin = is_list(value) ? origin_member(origin, "items") : origin;
        if (!json_is_array(items) && !json_is_null(items))
            report_text(reporter, "items", NULL, "must be a list of manifests");
        for (size_t i = 0; i < json_array_size(items); i++)
            project_take_value(json_array_get(items, i), origin_element(origin, i), documents,
                               count, diagnostics);
    } else if (!json_is_object(value)) {
        report_text(reporter, "", NULL, "expected a manifest: a mapping with apiVersion and kind");
    } else if (check_type_fields(value, reporter) &&
               check_version(value, role_of(value), reporter)) {
        *APPEND(*documents, *count) = (struct document){cleaned(value), origin, role_of(value)};
    }
}

void project_read_file(struct project *project, const char *name, const char *text, size_t length,
                       struct document **documents, size_t *count, struct diagnostics *diagnostics)
{
    json_auto_t *errors = json_array();
    size_t known_errors = diagnostics->count;
    struct yaml_file *file = yaml_file_read(name, text, length, errors);
    *APPEND(project->files, project->file_count) = file;

    for (size_t i = 0; i < json_array_size(errors); i++)
        diagnostics_add(diagnostics, json_share(json_array_get(errors, i)));
    for (size_t i = 0; i < file->document_count; i++)
        project_take_value(file->documents[i].value,
                           (struct origin){file, file->documents[i].place}, documents, count,
                           diagnostics);
    if (diagnostics->count > known_errors)
        json_array_append_new(project->unread_files, json_string(file->name));
}

static bool read_standard_input(struct buffer *out, struct error *err)
{
    char chunk[1 << 14];
    while (!feof(stdin) && !ferror(stdin) && out->length <= LIMIT_FILE_BYTES)
        buffer_add(out, chunk, fread(chunk, 1, sizeof chunk, stdin));
    return !ferror(stdin) || error_set(err, ERROR_FAILED, "cannot read standard input: %m");
}

/* A file may be reached twice, as with `-f . -f site.yaml`. */
static bool is_first_visit(struct project *project, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    const char *key = real ? real : path;
    if (json_object_get(project->seen_files, key))
        return false;
    json_object_set_new_nocheck(project->seen_files, key, json_true());
    return true;
}

static void add_file(struct project *project, const char *path, struct diagnostics *diagnostics)
{
    AUTO_BUFFER bytes = {0};
    struct error err;
    bool is_input = text_equal(path, "-");
    if (!is_first_visit(project, path))
        return;
    if (is_input ? read_standard_input(&bytes, &err)
                 : file_read(path, LIMIT_FILE_BYTES, &bytes, &err))
        project_read_file(project, is_input ? "(standard input)" : path, buffer_text(&bytes),
                          bytes.length, &project->documents, &project->document_count, diagnostics);
    else
        diagnostics_add(diagnostics, error_to_json(&err));
}

static bool is_directory(const char *path)
{
    struct stat status;
    return !text_equal(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode);
}

static int is_manifest_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
           text_is_one_of(strrchr(entry->d_name, '.'), ".yaml .yml .json .YAML .YML .JSON");
}

static int by_name(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

static void add_directory(struct project *project, const char *path,
                          struct diagnostics *diagnostics)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_manifest_file, by_name);
    if (count <= 0) {
        struct error err;
        if (count < 0)
            error_format(&err, ERROR_FAILED, "cannot read %s: %s", path, strerror(errno));
        else
            error_format(&err, ERROR_ABSENT, "%s holds no .yaml, .yml or .json file", path);
        diagnostics_add(diagnostics, error_to_json(&err));
    }
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *file =
            text_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", entry->d_name);
        add_file(project, file, diagnostics);
    }
}

bool project_add_path(struct project *project, const char *path, json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    if (is_directory(path))
        add_directory(project, path, &diagnostics);
    else
        add_file(project, path, &diagnostics);
    return project_tell(project, &diagnostics, errors);
}

bool project_add_text(struct project *project, const char *name, const char *text, size_t length,
                      json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    project_read_file(project, name, text, length, &project->documents, &project->document_count,
                      &diagnostics);
    return project_tell(project, &diagnostics, errors);
}

bool project_add_document(struct project *project, const json_t *document, json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    project_take_value(document, (struct origin){0}, &project->documents, &project->document_count,
                       &diagnostics);
    return project_tell(project, &diagnostics, errors);
}
