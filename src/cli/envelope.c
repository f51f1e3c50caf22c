#include "cli/envelope.h"

#include "graph/base/file.h"
#include "graph/base/json.h"
#include "graph/base/text.h"

#include <string.h>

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

bool envelope_write(const json_t *content, const char *path, struct error *err)
{
    AUTO_FREE char *json = json_dumps(content, JSON_INDENT(1));
    AUTO_FREE char *text = text_format("%s\n", json);
    return file_replace(path, text, strlen(text), err);
}
