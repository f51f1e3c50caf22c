#include "graph/cel/run.h"

#include "base/placeholder.h"
#include "graph/cel/limits.h"

#include <inttypes.h>

enum { QUOTED_BYTES = 80 };

static const char *keep(struct cel_run *run, char *text)
{
    return cel_pool_adopt(&run->pool, text, strlen(text), free);
}

void cel_run_release(struct cel_run *run)
{
    cel_pool_release(&run->pool);
}

bool cel_spend(struct cel_run *run, size_t steps)
{
    run->steps += steps;
    if (run->steps > CEL_MAX_STEPS)
        cel_exceed(run, "steps", CEL_MAX_STEPS);
    return cel_fits(run, 0);
}

bool cel_fits(struct cel_run *run, size_t bytes)
{
    if (bytes > CEL_MAX_MEMORY_BYTES || run->pool.bytes + bytes > CEL_MAX_MEMORY_BYTES)
        cel_exceed(run, "MiB of memory", CEL_MAX_MEMORY_BYTES >> 20);
    return !run->exceeded;
}

bool cel_reserve(struct cel_run *run, size_t bytes)
{
    if (!cel_fits(run, bytes))
        return false;
    run->pool.bytes += bytes;
    return true;
}

struct cel_value cel_fail(struct cel_run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = keep(run, text_vformat(format, arguments));
    va_end(arguments);
    return (struct cel_value){.kind = KIND_ERROR, .error = {message, false}};
}

struct cel_value cel_exceed(struct cel_run *run, const char *what, int limit)
{
    if (!run->exceeded)
        run->exceeded = keep(run, text_format("the expression needs more than %d %s", limit, what));
    return cel_stopped(run);
}

struct cel_value cel_stopped(const struct cel_run *run)
{
    return (struct cel_value){.kind = KIND_ERROR, .error = {run->exceeded, false}};
}

static char *quote_text(struct span text)
{
    AUTO_BUFFER quoted = {0};
    buffer_add_char(&quoted, '\'');
    while (text.length && quoted.length < QUOTED_BYTES) {
        struct span character = span_take_character(&text);
        unsigned char first = character.data[0];
        if (first < ' ' || first == 0x7F)
            buffer_printf(&quoted, "\\x%02x", first);
        else
            buffer_add_span(&quoted, character);
    }
    buffer_add_text(&quoted, text.length ? "...'" : "'");
    return buffer_take(&quoted);
}

const char *cel_quote(struct cel_run *run, struct cel_value value)
{
    if (run->has_read_secret)
        return SECRET_DISPLAY;
    switch (value.kind) {
    case KIND_BOOL:
        return value.truth ? "true" : "false";
    case KIND_INT:
        return keep(run, text_format("%" PRId64, value.integer));
    case KIND_UINT:
        return keep(run, text_format("%" PRIu64 "u", value.natural));
    case KIND_DOUBLE:
        return keep(run, text_format("%g", value.real));
    case KIND_STRING:
        return keep(run, quote_text(value.text));
    default:
        return cel_kind_name(value.kind);
    }
}

struct cel_value cel_take_bytes(struct cel_run *run, struct buffer *buffer)
{
    size_t length = buffer->length;
    /* Shrunk, so that the budget counts what is really held. */
    char *data = memory_resize(buffer_take(buffer), length + 1, 1);
    cel_spend(run, length / CEL_BYTES_PER_STEP);
    return bytes_value((struct span){cel_pool_adopt(&run->pool, data, length, free), length});
}

struct cel_value cel_take_string(struct cel_run *run, struct buffer *buffer)
{
    struct span rest = cel_take_bytes(run, buffer).text;
    if (span_is_utf8(rest))
        return string_value(rest);

    AUTO_BUFFER mended = {0};
    while (rest.length && cel_fits(run, mended.length)) {
        uint32_t character;
        size_t length = text_decode_utf8(rest.data, rest.length, &character);
        struct span taken = span_take(&rest, length ? length : 1);
        buffer_add_span(&mended, length ? taken : span_of("\uFFFD"));
    }
    return string_value(cel_take_bytes(run, &mended).text);
}

struct cel_value cel_optional_of(struct cel_run *run, struct cel_value content)
{
    if (is_unsettled(content))
        return content;
    struct cel_value *copy = cel_pool_allocate(&run->pool, 1, sizeof *copy);
    *copy = content;
    return cel_nest(run, (struct cel_value){.kind = KIND_OPTIONAL, .content = copy}, content.depth);
}

struct cel_value cel_nest(struct cel_run *run, struct cel_value container, unsigned depth)
{
    if (depth >= CEL_MAX_NESTING)
        return cel_exceed(run, "levels of nested values", CEL_MAX_NESTING);
    container.depth = (uint8_t)(depth + 1);
    return container;
}
