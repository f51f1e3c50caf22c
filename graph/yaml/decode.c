/* Bytes as editors and shells save them, to UTF-8 with plain line ends. */
#include "base/text.h"
#include "base/utf8.h"
#include "graph/limits.h"
#include "graph/yaml/internal.h"

enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG, UTF32 };

enum { BYTE_ORDER_MARK = 0xFEFF, HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00 };

/* Without a mark, the first character is ASCII, so the place of its zero bytes tells. */
static enum encoding detect_encoding(const unsigned char *bytes, size_t length)
{
    if (length < 2)
        return UTF8;
    if (length >= 4 && (!(bytes[0] | bytes[1]) || !(bytes[2] | bytes[3])))
        return UTF32;
    if ((bytes[0] == 0xFF && bytes[1] == 0xFE) || !bytes[1])
        return UTF16_LITTLE;
    if ((bytes[0] == 0xFE && bytes[1] == 0xFF) || !bytes[0])
        return UTF16_BIG;
    return UTF8;
}

static uint32_t code_unit(const char *bytes, enum encoding encoding)
{
    uint32_t first = (unsigned char)bytes[0], second = (unsigned char)bytes[1];
    return encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

/* Returns the character's length in bytes, or 0 if there is no valid one. */
static size_t read_character(const char *bytes, size_t length, enum encoding encoding,
                             uint32_t *ret)
{
    if (encoding == UTF8)
        return text_decode_utf8(bytes, length, ret);
    if (length < 2)
        return 0;
    *ret = code_unit(bytes, encoding);
    if ((*ret & 0xF800) != HIGH_SURROGATE)
        return 2;
    if (*ret >= LOW_SURROGATE || length < 4)
        return 0;
    uint32_t low = code_unit(bytes + 2, encoding);
    *ret = 0x10000 + ((*ret & 0x3FF) << 10) + (low & 0x3FF);
    return (low & 0xFC00) == LOW_SURROGATE ? 4 : 0;
}

static bool is_control(uint32_t character)
{
    return character < ' ' && character != '\t' && character != '\n' && character != '\r';
}

bool yaml_decode(struct yaml_file *file, const char *bytes, size_t length, struct error *err)
{
    struct position where = {file->name, 1, 1};
    if (length > LIMIT_FILE_BYTES) {
        error_format(err, ERROR_LIMIT, "the file is larger than the limit of %d MiB",
                     LIMIT_FILE_BYTES >> 20);
        return error_at(err, (struct position){.file = file->name});
    }
    enum encoding encoding = detect_encoding((const unsigned char *)bytes, length);
    AUTO_BUFFER text = {0};
    uint32_t previous = 0;

    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t size =
            encoding == UTF32 ? 0 : read_character(bytes + at, length - at, encoding, &character);
        if (!size) {
            error_format(err, ERROR_INVALID, "this is not valid UTF-8 or UTF-16 text");
            error_format_hint(err, "save the file with the UTF-8 encoding");
            return error_at(err, where);
        }
        if (is_control(character)) {
            error_format(err, ERROR_INVALID, "YAML cannot hold the control character U+%04X",
                         character);
            return error_at(err, where);
        }
        at += size;

        /* Files that were joined together keep a mark at the start of each. */
        bool is_dropped = (character == BYTE_ORDER_MARK && where.column == 1) ||
                          (character == '\n' && previous == '\r');
        previous = character;
        if (is_dropped)
            continue;
        bool ends_line = character == '\r' || character == '\n';
        buffer_add_utf8(&text, ends_line ? '\n' : character);
        where.line += ends_line;
        where.column = ends_line ? 1 : where.column + 1;
    }
    /* A block scalar on the last line must not depend on whether the editor ended that line. */
    if (where.column > 1)
        buffer_add_char(&text, '\n');
    file->length = text.length;
    file->text = buffer_take(&text);
    return true;
}
