#include "state/entries.h"

#include "graph/base/json_text.h"

#include <string.h>
#include <zlib.h>

enum { EXPANDED_LIMIT = 1 << 30 };

void state_compress(const json_t *entries, struct buffer *out)
{
    AUTO_FREE char *text = json_text_write(entries, 0);
    uLong text_length = strlen(text);
    uLongf length = compressBound(text_length);
    AUTO_FREE Bytef *bytes = memory_allocate(length, 1);
    if (compress2(bytes, &length, (const Bytef *)text, text_length, Z_BEST_SPEED) != Z_OK)
        abort(); /* only for want of memory */
    buffer_add(out, bytes, length);
}

static bool expand(const struct buffer *compressed, struct buffer *out)
{
    z_stream stream = {.next_in = (Bytef *)compressed->data, .avail_in = (uInt)compressed->length};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->length < EXPANDED_LIMIT) {
        Bytef block[8192];
        stream.next_out = block;
        stream.avail_out = sizeof(block);
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_add(out, block, sizeof(block) - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

bool state_decompress(const struct buffer *compressed, json_t **ret, struct error *err)
{
    AUTO_BUFFER text = {0};
    json_auto_t *entries = NULL;
    if (expand(compressed, &text))
        entries = json_text_read(buffer_text(&text), text.length, 0);
    if (!json_is_object(entries))
        return error_set(err, ERROR_STATE, "its content is damaged");
    *ret = TAKE(entries);
    return true;
}

void state_apply_changes(json_t *entries, const json_t *changes)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)changes, key, value) {
        if (json_is_null(value))
            json_object_del(entries, key);
        else
            json_object_set(entries, key, value);
    }
}
