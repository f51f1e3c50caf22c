/* Bytes as editors and shells save them, to UTF-8 with plain line ends. libyaml could decode them,
 * but it does not hand out the text, which errors quote. */
#include "base/text.h"
#include "graph/limits.h"
#include "graph/yaml/internal.h"

#include <iconv.h>
#include <string.h>

#define BYTE_ORDER_MARK "\uFEFF"

/* YAML's own rule: without a mark the first character is ASCII, so its zero byte tells. */
static const char *encoding_of(const char *bytes, size_t length)
{
    if (length >= 2 && (!memcmp(bytes, "\xFF\xFE", 2) || !bytes[1]))
        return "UTF-16LE";
    if (length >= 2 && (!memcmp(bytes, "\xFE\xFF", 2) || !bytes[0]))
        return "UTF-16BE";
    return "UTF-8";
}

/* `text` is followed by a NUL. */
static void add_lines(struct buffer *out, const char *text, const char *end)
{
    while (text < end) {
        /* Files that were joined together keep a mark at the start of each. */
        while (text_starts_with(text, BYTE_ORDER_MARK))
            text += strlen(BYTE_ORDER_MARK);
        const char *line = text;
        while (text < end && *text != '\r' && *text != '\n')
            text++;
        buffer_add(out, line, (size_t)(text - line));
        if (text < end) {
            buffer_add_char(out, '\n');
            text += text_starts_with(text, "\r\n") ? 2 : 1;
        }
    }
}

bool yaml_decode(struct yaml_file *file, const char *bytes, size_t length, struct error *err)
{
    if (length > LIMIT_FILE_BYTES) {
        error_format(err, ERROR_LIMIT, "the file is larger than the limit of %d MiB",
                     LIMIT_FILE_BYTES >> 20);
        return error_at(err, (struct position){.file = file->name});
    }
    const char *encoding = encoding_of(bytes, length);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        error_format(err, ERROR_INVALID, "this system cannot decode %s", encoding);
        error_format_hint(err, YAML_ENCODING_HINT);
        return error_at(err, (struct position){.file = file->name});
    }
    size_t room = length + length / 2; /* two bytes of UTF-16 make up to three of UTF-8 */
    AUTO_FREE char *decoded = memory_allocate(room + 1, 1);
    char *end = decoded;
    iconv(converter, (char **)&bytes, &length, &end, &room);
    iconv_close(converter);

    AUTO_BUFFER text = {0};
    add_lines(&text, decoded, end);
    if (length) {
        struct yaml_mark mark = yaml_mark_after(buffer_text(&text), text.length);
        error_format(err, ERROR_INVALID, "this is not valid UTF-8 or UTF-16 text");
        error_format_hint(err, YAML_ENCODING_HINT);
        return error_at(err, (struct position){file->name, mark.line, mark.column});
    }
    /* A block scalar on the last line must not depend on whether the editor ended that line. */
    if (text.length && text.data[text.length - 1] != '\n')
        buffer_add_char(&text, '\n');
    file->length = text.length;
    file->text = buffer_take(&text);
    return true;
}
