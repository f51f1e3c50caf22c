#include "cli/view/page.h"

#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

struct page page_for(int descriptor)
{
    const char *no_colour = getenv("NO_COLOR");
    struct page page = {.descriptor = descriptor, .is_terminal = isatty(descriptor)};
    page.is_live = page.is_terminal && !text_equal(getenv("TERM"), "dumb");
    page.has_colour = page.is_live && !(no_colour && *no_colour);
    return page;
}

void page_flush(struct page *page)
{
    for (size_t done = 0; done < page->text.length && !page->failure;) {
        ssize_t written = write(page->descriptor, page->text.data + done, page->text.length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = page->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            page->failure = errno;
    }
    buffer_truncate(&page->text, 0);
}

void page_release(struct page *page)
{
    buffer_release(&page->text);
}

/* Controls, line separators, and the marks that reorder text. */
static bool is_unsafe(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* The escapes are JSON's, so JSON text keeps its meaning. Returns the number of columns. */
static size_t add_escaped(struct buffer *out, const char *text, size_t length)
{
    size_t columns = 0;
    for (size_t at = 0; at < length;) {
        uint32_t character = 0;
        size_t size = text_decode_utf8(text + at, length - at, &character);
        size_t before = out->length;
        if (size > 0 && !is_unsafe(character)) {
            buffer_add(out, text + at, size);
            columns++;
        } else {
            if (size > 0 && character == '\n')
                buffer_add_text(out, "\\n");
            else
                buffer_printf(out, "\\u%04x", size > 0 ? character : 0xfffd);
            columns += out->length - before;
        }
        at += size > 0 ? size : 1;
    }
    return columns;
}

char *page_escape(const char *text)
{
    AUTO_BUFFER escaped = {0};
    add_escaped(&escaped, text, strlen(text));
    return buffer_take(&escaped);
}

size_t page_width(const char *text)
{
    AUTO_BUFFER escaped = {0};
    return add_escaped(&escaped, text, strlen(text));
}

static size_t bytes_that_fit(const char *text, size_t length, size_t columns)
{
    size_t bytes = 0;
    for (uint32_t character; columns > 0 && bytes < length; columns--) {
        size_t size = text_decode_utf8(text + bytes, length - bytes, &character);
        bytes += MAX(size, 1);
    }
    return bytes;
}

static void add_styled(struct page *page, enum style style, const char *text, size_t length)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",    [STYLE_FAINT] = "2",    [STYLE_RED] = "31",  [STYLE_GREEN] = "32",
        [STYLE_YELLOW] = "33", [STYLE_MAGENTA] = "35", [STYLE_CYAN] = "36",
    };
    if (page->width > 0)
        length = bytes_that_fit(text, length, page->width - MIN(page->column, page->width));
    if (length == 0)
        return;
    for (; page->padding > 0; page->padding--)
        buffer_add_char(&page->text, ' ');

    bool is_coloured = page->has_colour && style != STYLE_PLAIN;
    if (is_coloured)
        buffer_printf(&page->text, "\033[%sm", codes[style]);
    page->column += add_escaped(&page->text, text, length);
    if (is_coloured)
        buffer_add_text(&page->text, "\033[m");
}

PRINTF_LIKE(3, 0)
static void add_formatted(struct page *page, enum style style, const char *format,
                          va_list arguments)
{
    AUTO_FREE char *text = text_vformat(format, arguments);
    add_styled(page, style, text, strlen(text));
}

void page_add(struct page *page, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(page, style, format, arguments);
    va_end(arguments);
}

void page_line(struct page *page, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(page, style, format, arguments);
    va_end(arguments);
    page_end_line(page);
}

void page_end_line(struct page *page)
{
    buffer_add_char(&page->text, '\n');
    page->column = page->padding = 0;
}

void page_move_to(struct page *page, size_t column)
{
    if (column <= page->column)
        return;
    page->padding += column - page->column;
    page->column = column;
}

void page_start_cell(struct page *page, size_t column)
{
    page_move_to(page, MAX(column, page->column + PAGE_GAP));
}

void page_add_lines(struct page *page, enum style style, size_t indent, const char *text)
{
    do {
        size_t length = strcspn(text, "\n");
        page_move_to(page, indent);
        add_styled(page, style, text, length);
        page_end_line(page);
        text += length + (text[length] == '\n');
    } while (*text);
}

void page_add_data(struct page *page, const char *text)
{
    if (page->is_terminal) {
        page_add_lines(page, STYLE_PLAIN, 0, text);
        return;
    }
    buffer_add_text(&page->text, text);
    if (!text_ends_with(text, "\n"))
        page_end_line(page);
}

void page_notice(const char *format, ...)
{
    AUTO_PAGE page = page_for(STDERR_FILENO);
    if (page.is_live)
        buffer_add_text(&page.text, ERASE_BELOW);

    va_list arguments;
    va_start(arguments, format);
    add_formatted(&page, STYLE_PLAIN, format, arguments);
    va_end(arguments);
    page_end_line(&page);
    page_flush(&page);
}

void page_show_busy(const char *text)
{
    AUTO_PAGE page = page_for(STDERR_FILENO);
    if (!page.is_live)
        return;
    buffer_add_text(&page.text, ERASE_BELOW WRAP_OFF);
    page_add(&page, STYLE_FAINT, "%s", text ? text : "");
    buffer_add_text(&page.text, "\r" WRAP_ON);
    page_flush(&page);
}
