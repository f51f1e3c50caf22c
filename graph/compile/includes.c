/* file.text("PATH"), file.base64("PATH") and file.zip("FOLDER") give way to what they read as a
 * document is loaded. So a saved plan and a revision hold the content, and need no file later. */
#include <ctype.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/json.h"
#include "base/slot.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/compile/internal.h"
#include "graph/limits.h"
#include "graph/manifest.h"
#include "graph/zip.h"

#define PREFIX "file."

struct inclusion {
    const char *file; /* that holds the document; NULL if there is none */
    struct reporter reporter;
    struct buffer path;
    size_t bytes;
};

/* Owns its texts. */
struct file_call {
    char *function;
    char *path;
    size_t length; /* of the whole call */
};

static void file_call_release(struct file_call *call)
{
    free(call->function);
    free(call->path);
}

static bool is_inside(const char *real, const char *folder)
{
    AUTO_FREE char *root = realpath(folder, NULL);
    return root && text_starts_with(real, root) &&
           (real[strlen(root)] == '/' || !real[strlen(root)]) && !text_equal(root, "/");
}

/* A manifest from a pull request must not be able to put any file of the machine into a plan. */
static bool locate(const char *file, const char *relative, char **ret, struct error *err)
{
    AUTO_FREE char *copy = text_copy(file);
    const char *folder = dirname(copy);
    AUTO_FREE char *path = text_format("%s/%s", folder, relative);
    AUTO_FREE char *real = *relative == '/' ? text_copy(relative) : realpath(path, NULL);
    if (!real)
        return error_set(err, ERROR_ABSENT, "cannot read %s: %m", path);
    if (*relative == '/' || !(is_inside(real, folder) || is_inside(real, "."))) {
        error_format(
            err, ERROR_INVALID,
            "\"%s\" is neither below the manifest's folder nor below the working directory",
            relative);
        return error_hint(err, "give a relative path, and run stackctl from a folder above it");
    }
    *ret = TAKE(real);
    return true;
}

/* As an editor may have saved it: the mark at its start and the carriage returns are not content.
 */
static json_t *text_of(const struct buffer *bytes)
{
    const char *text = buffer_text(bytes);
    if (strlen(text) != bytes->length)
        return NULL;
    AUTO_BUFFER clean = {0};
    for (text += text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0; *text; text++)
        if (!text_starts_with(text, "\r\n"))
            buffer_add_char(&clean, *text);
    return json_string(buffer_text(&clean));
}

static bool read_content(struct inclusion *inclusion, const struct file_call *call, json_t **ret,
                         struct error *err)
{
    if (!inclusion->file) {
        error_format(err, ERROR_INVALID, PREFIX "%s() works only on the command line",
                     call->function);
        return error_hint(err, "write the content into the manifest, or read a ConfigMap");
    }
    AUTO_FREE char *path = NULL;
    AUTO_BUFFER bytes = {0};
    if (!locate(inclusion->file, call->path, &path, err) ||
        !(text_equal(call->function, "zip") ? zip_folder(path, LIMIT_ZIPPED_BYTES, &bytes, err)
                                            : file_read(path, LIMIT_INCLUDED_BYTES, &bytes, err)))
        return false;
    inclusion->bytes += bytes.length;
    if (bytes.length > LIMIT_INCLUDED_BYTES || inclusion->bytes > LIMIT_FILE_BYTES) {
        error_format(err, ERROR_LIMIT,
                     "%s goes beyond the limit of %d MiB, or of %d for a document", call->path,
                     LIMIT_INCLUDED_BYTES >> 20, LIMIT_FILE_BYTES >> 20);
        return error_hint(err, "put larger code in S3, and name it there");
    }
    AUTO_FREE char *encoded = text_equal(call->function, "text")
                                  ? NULL
                                  : base64_encode(buffer_text(&bytes), bytes.length);
    *ret = encoded ? json_string(encoded) : text_of(&bytes);
    if (*ret)
        return true;
    error_format(err, ERROR_INVALID, "%s is not UTF-8 text", call->path);
    return error_hint(err, "save it as UTF-8, or use " PREFIX "base64()");
}

/* Leaves `ret` empty if no such call starts at `text`. */
static bool read_call(const char *text, struct file_call *ret, struct error *err)
{
    if (!text_starts_with(text, PREFIX))
        return true;
    const char *name = text + strlen(PREFIX), *at = name + strcspn(name, "(");
    AUTO_FREE char *function = text_copy_part(name, (size_t)(at - name));
    if (!*at || !text_is_one_of(function, "text base64 zip"))
        return true;
    at += 1 + strspn(at + 1, " ");
    const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
    const char *end = close ? close + 1 + strspn(close + 1, " ") : "";
    if (*end != ')')
        return error_set(err, ERROR_INVALID, PREFIX "%s() takes one path, written out in quotes",
                         function);
    *ret = (struct file_call){TAKE(function), text_copy_part(at + 1, (size_t)(close - at - 1)),
                              (size_t)(end + 1 - text)};
    return true;
}

/* Copies an expression, with a literal in the place of each call. */
static bool rewrite_expression(struct inclusion *inclusion, const char *text, size_t length,
                               struct buffer *out, struct error *err)
{
    char quote = 0;
    for (size_t at = 0; at < length; at++) {
        bool starts_name = !quote && !isalnum((unsigned char)text[at ? at - 1 : 0]) &&
                           !strchr("._", text[at ? at - 1 : 0]);
        CLEANUP(file_call_release) struct file_call call = {0};
        json_auto_t *content = NULL;
        if (starts_name && (!read_call(text + at, &call, err) ||
                            (call.path && !read_content(inclusion, &call, &content, err))))
            return false;
        AUTO_FREE char *literal = content ? json_dumps(content, JSON_ENCODE_ANY) : NULL;
        size_t size = literal ? call.length : quote && text[at] == '\\' ? 2 : 1;
        buffer_add(out, literal ?: text + at, literal ? strlen(literal) : size);
        if (size == 1 && (quote ? text[at] == quote : text[at] == '"' || text[at] == '\''))
            quote = quote ? 0 : text[at];
        at += size - 1;
    }
    return true;
}

/* In a template, what looks like an expression in the file stays text. */
static void add_content(struct buffer *out, const char *content, bool is_template)
{
    for (const char *opening; is_template && (opening = strstr(content, "${"));
         content = opening + 2)
        buffer_printf(out, "%.*s${\"$\"}{", (int)(opening - content), content);
    buffer_add_text(out, content);
}

static bool rewrite_text(struct inclusion *inclusion, const char *text, bool is_template,
                         struct buffer *out, struct error *err)
{
    struct expression found = {0};
    size_t copied = 0;
    for (; text_find_expression(text, copied, &found); copied = found.end) {
        buffer_add(out, text + copied, found.start - copied);
        CLEANUP(file_call_release) struct file_call call = {0};
        json_auto_t *content = NULL;
        if (!read_call(text + found.start + 2, &call, err))
            return false;
        if (call.path && call.length + strlen("${}") == found.end - found.start) {
            if (!read_content(inclusion, &call, &content, err))
                return false;
            add_content(out, json_string_value(content), is_template);
        } else if (!is_template) {
            buffer_add(out, text + found.start, found.end - found.start);
        } else if (!rewrite_expression(inclusion, text + found.start, found.end - found.start, out,
                                       err)) {
            return false;
        }
    }
    buffer_add_text(out, text + copied);
    return true;
}

static bool has_call(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strstr(text, PREFIX) && strlen(text) == json_string_length(value) &&
           text_has_expression(text);
}

/* The caller owns the result, which shares what did not change. */
static json_t *resolve(struct inclusion *inclusion, const json_t *value, const char *templates)
{
    if (has_call(value)) {
        AUTO_BUFFER text = {0};
        struct error err;
        bool is_template = false;
        for (struct words roots = {.rest = templates}; words_next(&roots);)
            is_template |= path_is_within(buffer_text(&inclusion->path), roots.word);
        if (rewrite_text(inclusion, json_string_value(value), is_template || !templates, &text,
                         &err))
            return json_string(buffer_text(&text));
        error_place(&err, origin_locate(inclusion->reporter.origin, buffer_text(&inclusion->path)));
        report(inclusion->reporter, "", &err);
    }
    json_t *result = json_share(value);
    size_t length = inclusion->path.length;
    void *member = json_object_iter((json_t *)value);
    for (size_t i = 0; member || i < json_array_size(value); i++) {
        const json_t *old = member ? json_object_iter_value(member) : json_array_get(value, i);
        if (member)
            path_add_key(&inclusion->path, json_object_iter_key(member));
        else
            path_add_index(&inclusion->path, i);
        json_auto_t *new = resolve(inclusion, old, templates);
        buffer_truncate(&inclusion->path, length);
        if (new != old && result == value)
            slot_take(&result, json_copy((json_t *)value));
        if (new != old && member)
            json_object_set(result, json_object_iter_key(member), new);
        else if (new != old)
            json_array_set(result, i, new);
        member = member ? json_object_iter_next((json_t *)value, member) : NULL;
    }
    return result;
}

void document_include_files(struct document *document, bool is_instance,
                            struct diagnostics *diagnostics)
{
    const char *templates = NULL; /* the parts in which expressions count; NULL for all */
    if (document->role == DOCUMENT_RESOURCE_GRAPH)
        templates = "spec.resources spec.outputs";
    else if (document->role == DOCUMENT_DEFINITION)
        templates = "spec.resources spec.schema.status";
    else if (document->role != DOCUMENT_OTHER || is_instance)
        templates = "";
    struct inclusion inclusion = {document->origin.file ? document->origin.file->name : NULL,
                                  {diagnostics, document->origin, NULL},
                                  {0},
                                  0};
    slot_take(&document->value, resolve(&inclusion, document->value, templates));
    buffer_release(&inclusion.path);
}
