#include "cli/envelope.h"

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 512 << 20 };

json_t *envelope_new(const struct envelope *envelope)
{
    return json_pack("{s:s, s:i}", "format", envelope->format, "version", envelope->version);
}

bool envelope_read(const struct envelope *envelope, const char *path, json_t **ret,
                   struct error *err)
{
    AUTO_BUFFER text = {0};
    if (!file_read(text_equal(path, "-") ? "/dev/stdin" : path, LARGEST_FILE, &text, err))
        return false;

    json_auto_t *content =
        json_loadb(buffer_text(&text), text.length, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    json_int_t version = json_integer_value(json_object_get(content, "version"));
    if (!text_equal(json_text_at(content, "format"), envelope->format) || version < 1)
        return error_set(err, ERROR_INVALID, "%s is not %s, or is damaged", path, envelope->noun);
    if (version > envelope->version) {
        error_format(err, ERROR_INVALID, "%s has format %lld, and this stackctl reads %d", path,
                     version, envelope->version);
        return error_hint(err, "use the newer stackctl that wrote it");
    }
    *ret = TAKE(content);
    return true;
}

/* Even one that was cut short. A slip such as `--out stack.yaml` must not cost that file. */
static bool may_replace(const struct envelope *envelope, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    AUTO_BUFFER text = {0};
    AUTO_FREE char *label = text_format("\"format\": \"%s\"", envelope->format);
    struct error unreadable;
    return file_read(path, LARGEST_FILE, &text, &unreadable) && buffer_text(&text)[0] == '{' &&
           strstr(buffer_text(&text), label);
}

bool envelope_write(const struct envelope *envelope, const json_t *content, const char *path,
                    struct error *err)
{
    if (!may_replace(envelope, path)) {
        error_format(err, ERROR_EXISTS, "%s exists and is not %s", path, envelope->noun);
        return error_hint(err, "choose another name, or remove it first");
    }
    AUTO_FREE char *json = json_dumps(content, JSON_INDENT(1));
    AUTO_FREE char *text = text_format("%s\n", json);
    return file_replace(path, text, strlen(text), err);
}
