/* Text on its way to standard output or standard error. Everything that stackctl prints goes
 * through a page, which shows control characters as escapes, so that no file or service can steer
 * the terminal or forge a line. */
#pragma once
#include "base/buffer.h"

#include <jansson.h>
#include <stdbool.h>

/* Live progress leaves the cursor at its own top, so this removes it. */
#define ERASE_BELOW "\r\033[J"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum { PAGE_GAP = 2 }; /* between columns */

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_RED,
    STYLE_GREEN,
    STYLE_YELLOW,
    STYLE_MAGENTA,
    STYLE_CYAN,
};

struct page {
    struct buffer text;
    int descriptor;
    bool is_terminal;
    bool is_live; /* the terminal can move its cursor */
    bool has_colour;
    size_t column;  /* in characters, from 0 */
    size_t padding; /* spaces owed before the next text, so that no line ends in any */
    size_t width;   /* where lines are cut; 0 for nowhere */
    int failure;    /* errno of the first write that failed */
};

#define AUTO_PAGE CLEANUP(page_release) struct page

struct page page_for(int descriptor);
void page_flush(struct page *page);
void page_release(struct page *page);

/* These stay on one line, whatever the text holds. page_line() then ends it. */
void page_add(struct page *page, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void page_line(struct page *page, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void page_end_line(struct page *page);
/* Moves right to `column`, unless it is there or beyond. */
void page_move_to(struct page *page, size_t column);
/* The same, but always leaves a gap. */
void page_start_cell(struct page *page, size_t column);

/* Text of several lines; each starts at `indent` at least, and the last is ended. */
void page_add_lines(struct page *page, enum style style, size_t indent, const char *text);
/* Text that a program may read: exact, unless it goes to a terminal. The last line is ended. */
void page_add_data(struct page *page, const char *text);

/* One line on standard error, at once and from any thread. */
void page_notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* Says what is being waited for, on a live terminal only, until it is given NULL. */
void page_show_busy(const char *text);

/* The text as a page shows it. The caller frees it. */
char *page_escape(const char *text) NEVER_NULL;
/* How many columns a page counts for it. */
size_t page_width(const char *text);
