/* Reads files, directories and standard input into a project. */
#include "base/file.h"
#include "base/json.h"
#include "base/words.h"
#include "graph/compile/internal.h"
#include "graph/limits.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct yaml_file *project_parse_file(struct project *project, const char *name, const char *text,
                                     size_t length, struct diagnostics *diagnostics)
{
    json_auto_t *errors = json_array();
    struct yaml_file *file = yaml_file_read(name, text, length, errors);
    *APPEND(project->files, project->file_count) = file;
    for (size_t i = 0; i < json_array_size(errors); i++)
        diagnostics_add(diagnostics, json_share(json_array_get(errors, i)));
    return file;
}

void project_read_file(struct project *project, const char *name, const char *text, size_t length,
                       struct document **documents, size_t *count, struct diagnostics *diagnostics)
{
    size_t known_errors = diagnostics->count;
    struct yaml_file *file = project_parse_file(project, name, text, length, diagnostics);
    for (const struct yaml_document *each = file->documents;
         each && each < file->documents + file->document_count; each++)
        if (each->is_template)
            *APPEND(project->templates, project->template_count) =
                (struct template_source){file, each, NULL};
        else
            documents_add(each->value, (struct origin){file, each->place}, documents, count,
                          diagnostics);
    if (diagnostics->count > known_errors)
        json_array_append_new(project->unread_files, json_string(file->name));
    else if (!file->document_count) /* as a failed download leaves it; its objects would be deleted
                                     */
        project_warn(project, (struct position){0}, "%s holds no manifest", file->name);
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

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && !text_equal(entry->d_name, "node_modules");
}

static bool has_manifest_ending(const char *name)
{
    return text_is_one_of(strrchr(name, '.'), ".yaml .yml .json .YAML .YML .JSON");
}

/* A tree also holds values, policies and code. A file with any sign of a manifest is read, so that
 * a mistake in it is an error and never deletes its objects. */
static bool is_other_data(const char *path)
{
    AUTO_BUFFER bytes = {0};
    json_auto_t *errors = json_array();
    struct error unreadable;
    if (!file_read(path, LIMIT_FILE_BYTES, &bytes, &unreadable))
        return false;
    CLEANUP(yaml_file_free_at)
    struct yaml_file *file = yaml_file_read(path, buffer_text(&bytes), bytes.length, errors);
    for (size_t i = 0; i < file->document_count; i++) {
        const json_t *value = file->documents[i].value;
        value = json_array_get(value, 0) ?: value;
        if (file->documents[i].is_template || json_at(value, "apiVersion") ||
            json_at(value, "kind") || json_at(value, "metadata") || json_at(value, "spec"))
            return false;
    }
    return file->document_count && json_is_blank(errors);
}

static int by_name(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

/* Returns how many files it has taken, or could not read. */
static size_t add_directory(struct project *project, const char *path,
                            struct diagnostics *diagnostics)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, by_name);
    size_t taken = count < 0;
    if (count < 0) {
        struct error err;
        error_format(&err, ERROR_FAILED, "cannot read %s: %s", path, strerror(errno));
        diagnostics_add(diagnostics, error_to_json(&err));
    }
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *inner =
            text_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", entry->d_name);
        if (is_directory(inner)) {
            if (project->is_recursive && !directory_is_assembly(inner) &&
                is_first_visit(project, inner))
                taken += add_directory(project, inner, diagnostics);
        } else if (has_manifest_ending(entry->d_name) &&
                   !(project->is_recursive && is_other_data(inner))) {
            add_file(project, inner, diagnostics);
            taken++;
        }
    }
    return taken;
}

static void add_top_directory(struct project *project, const char *path,
                              struct diagnostics *diagnostics)
{
    if (add_directory(project, path, diagnostics) || !is_first_visit(project, path))
        return;
    struct error err;
    error_format(&err, ERROR_ABSENT, "%s holds no .yaml, .yml or .json file", path);
    if (!project->is_recursive)
        error_format_hint(&err, "-R reads its subdirectories too");
    diagnostics_add(diagnostics, error_to_json(&err));
}

bool project_add_path(struct project *project, const char *path, json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    if (is_directory(path) && directory_is_assembly(path))
        project_add_assembly(project, path, &diagnostics);
    else if (is_directory(path))
        add_top_directory(project, path, &diagnostics);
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
    documents_add(document, (struct origin){0}, &project->documents, &project->document_count,
                  &diagnostics);
    return project_tell(project, &diagnostics, errors);
}
