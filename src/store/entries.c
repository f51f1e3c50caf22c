#include "store/entries.h"

#include "base/json.h"

#include <string.h>
#include <zlib.h>

enum {
    EXPANDED_LIMIT = 1 << 30,
    BLOCK_SIZE = 8192,
    SMALLEST_WINDOW_BITS = 11,
    USUAL_MEMORY_LEVEL = 8,
};

/* zlib's usual tables take 256 KiB, and longer to clear than a small state takes to compress. */
static int window_bits_for(size_t length)
{
    int bits = SMALLEST_WINDOW_BITS;
    while (bits < MAX_WBITS && length > (size_t)1 << bits)
        bits++;
    return bits;
}

void entries_compress(const json_t *entries, struct buffer *out)
{
    AUTO_FREE char *text = json_dumps(entries, JSON_COMPACT);
    z_stream stream = {.next_in = (Bytef *)text, .avail_in = (uInt)strlen(text)};
    int bits = window_bits_for(stream.avail_in);
    int memory_level = bits - (MAX_WBITS - USUAL_MEMORY_LEVEL);
    int status =
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, bits, memory_level, Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        Bytef block[BLOCK_SIZE];
        stream.next_out = block;
        stream.avail_out = sizeof(block);
        status = deflate(&stream, Z_FINISH);
        buffer_add(out, block, sizeof(block) - stream.avail_out);
    }
    if (status != Z_STREAM_END)
        abort(); /* only for want of memory */
    deflateEnd(&stream);
}

static bool expand(const struct buffer *compressed, struct buffer *out)
{
    z_stream stream = {.next_in = (Bytef *)compressed->data, .avail_in = (uInt)compressed->length};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->length < EXPANDED_LIMIT) {
        Bytef block[BLOCK_SIZE];
        stream.next_out = block;
        stream.avail_out = sizeof(block);
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_add(out, block, sizeof(block) - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

bool entries_decompress(const struct buffer *compressed, json_t **ret, struct error *err)
{
    AUTO_BUFFER text = {0};
    json_auto_t *entries = NULL;
    if (expand(compressed, &text))
        entries = json_loadb(buffer_text(&text), text.length, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(entries))
        return error_set(err, ERROR_STATE, "its content is damaged");
    *ret = TAKE(entries);
    return true;
}

void entries_apply_changes(json_t *entries, const json_t *changes)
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

json_t *entries_reads(const json_t *entries)
{
    const json_t *header = json_object_get(entries, ENTRIES_HEADER);
    bool is_alive = json_is_true(json_at(header, "exists")) && !json_at(header, "movedTo");
    return json_strings_sorted(is_alive ? json_at(header, "reads") : NULL);
}
