/* Errors as they leave the compiler: in order, and with excerpts that show no secret. */
#include "base/input_error.h"
#include "base/json.h"
#include "graph/compile/internal.h"
#include "graph/limits.h"

#include <ctype.h>
#include <string.h>

static const struct yaml_file *file_named(const struct project *project, const char *name)
{
    for (size_t i = 0; i < project->file_count; i++)
        if (text_equal(project->files[i]->name, name))
            return project->files[i];
    return NULL;
}

static bool has_secret_on(const struct project *project, const struct document *document, int line)
{
    json_auto_t *paths = document_secret_paths(project, document);
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (yaml_covers_line(document->origin.place, json_string_value(json_array_get(paths, i)),
                             line))
            return true;
    return false;
}

static bool speaks_of_secrets(const char *text)
{
    for (const char *at = text; (at = strstr(at, "Secret")); at++)
        if (!isalnum((unsigned char)at[strlen("Secret")]))
            return true;
    return strstr(text, "stringData") || strstr(text, "sensitive=") || strstr(text, "sensitive =");
}

static bool may_show_secret(const struct project *project, const struct yaml_file *file, int line)
{
    /* Where a document could not be read, only its words are left to go by. */
    if (json_strings_have(project->unread_files, file->name) && speaks_of_secrets(file->text))
        return true;
    if (file->has_template && strstr(file->text, "NoEcho") &&
        (!file->document_count || yaml_covers_line(file->documents[0].place, "Parameters", line)))
        return true;
    for (size_t i = 0; i < project->document_count; i++) {
        const struct document *document = &project->documents[i];
        if (!file->has_template && document->origin.file == file &&
            yaml_covers_line(document->origin.place, "", line) &&
            has_secret_on(project, document, line))
            return true;
    }
    return false;
}

char *project_excerpt(const struct project *project, struct position where)
{
    const struct yaml_file *file = file_named(project, where.file);
    if (!file || !file->text || may_show_secret(project, file, where.line))
        return NULL;
    return yaml_excerpt(file, where);
}

struct placed_error {
    json_t *error;
    struct position where;
    size_t index;
};

static int by_place(const void *left_entry, const void *right_entry)
{
    const struct placed_error *left = left_entry, *right = right_entry;
    int order = strcmp(left->where.file ? left->where.file : "",
                       right->where.file ? right->where.file : "");
    if (!order)
        order = left->where.line - right->where.line;
    if (!order)
        order = left->where.column - right->where.column;
    return order ? order : (int)left->index - (int)right->index;
}

/* The compiler knows a resource's properties as its node's spec. */
static void reword_for_template(const struct project *project, const struct placed_error *placed)
{
    const struct yaml_file *file = file_named(project, placed->where.file);
    const char *message = json_text_at(placed->error, "message");
    if (file && file->has_template &&
        (text_starts_with(message, "spec.") || text_starts_with(message, "spec:")))
        json_put(placed->error, "message", json_sprintf("Properties%s", message + strlen("spec")));
}

bool project_tell(const struct project *project, const struct diagnostics *diagnostics,
                  json_t *errors)
{
    size_t count = json_array_size(diagnostics->errors);
    AUTO_FREE struct placed_error *placed = memory_allocate(count + 1, sizeof *placed);
    for (size_t i = 0; i < count; i++) {
        json_t *error = json_array_get(diagnostics->errors, i);
        placed[i] = (struct placed_error){error, input_error_position(error), i};
    }
    qsort(placed, count, sizeof *placed, by_place);

    for (size_t i = 0; i < count; i++) {
        reword_for_template(project, &placed[i]);
        AUTO_FREE char *excerpt = project_excerpt(project, placed[i].where);
        if (excerpt)
            json_object_set_new(placed[i].error, "excerpt", json_string(excerpt));
        json_array_append(errors, placed[i].error);
    }
    if (diagnostics->is_cut_short) {
        struct error err;
        error_format(&err, ERROR_LIMIT, "there are more errors than the %d shown", LIMIT_ERRORS);
        json_array_append_new(errors, error_to_json(&err));
    }
    return !diagnostics->count;
}

void project_warn(const struct project *project, struct position where, const char *format, ...)
{
    if (json_array_size(project->warnings) >= LIMIT_ERRORS)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    struct error warning;
    error_format(&warning, ERROR_INVALID, "%s", message);
    error_place(&warning, where);
    json_t *entry = error_to_json(&warning);
    json_object_del(entry, "kind");
    json_array_append_new(project->warnings, entry);
}
