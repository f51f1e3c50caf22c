#include "cli/view/help.h"

#include "base/json.h"
#include "base/text.h"
#include "cli/word_lists.h"

#include <string.h>

enum { INDENT = 2, SUMMARY_COLUMN = 18, FLAG_SUMMARY_COLUMN = 28, WIDTH = 80 };

char *help_usage(const struct command *command)
{
    return text_format("stackctl %s%s%s [flags]", command->name, command->operands ? " " : "",
                       command->operands ? command->operands : "");
}

char *help_flag_label(enum flag flag)
{
    AUTO_BUFFER label = {0};
    if (flags[flag].letter)
        buffer_printf(&label, "-%c, ", flags[flag].letter);
    buffer_printf(&label, "--%s", flags[flag].name);
    if (flags[flag].value_name)
        buffer_printf(&label, " %s", flags[flag].value_name);
    return buffer_take(&label);
}

char *help_flag_summary(enum flag flag, const struct command *command)
{
    AUTO_FREE char *formats = command_formats(command);
    const char *choices = flag == FLAG_OUTPUT ? formats : flags[flag].choices;

    AUTO_BUFFER summary = {0};
    buffer_add_text(&summary, flags[flag].summary);
    if (choices) {
        AUTO_FREE char *listed = words_with_commas(choices);
        buffer_printf(&summary, ": %s", listed);
    }
    if (flags[flag].variable)
        buffer_printf(&summary, "; or set %s", flags[flag].variable);
    return buffer_take(&summary);
}

static void write_wrapped(struct page *page, size_t indent, const char *text)
{
    if (page->column > 0 && page->column + INDENT > indent)
        page_end_line(page);
    for (; *text; text += strspn(text, " ")) {
        size_t length = strcspn(text, " ");
        if (page->column > indent && page->column + 1 + length > WIDTH)
            page_end_line(page);
        page_move_to(page, page->column > indent ? page->column + 1 : indent);
        page_add(page, STYLE_PLAIN, "%.*s", (int)length, text);
        text += length;
    }
    page_end_line(page);
}

static void write_heading(struct page *page, const char *title)
{
    page_end_line(page);
    page_line(page, STYLE_BOLD, "%s:", title);
}

static void write_flags(struct page *page, flag_set set, const struct command *command)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!flag_is_in(set, flag))
            continue;
        AUTO_FREE char *label = help_flag_label(flag);
        AUTO_FREE char *summary = help_flag_summary(flag, command);
        page_move_to(page, INDENT);
        page_add(page, STYLE_CYAN, "%s", label);
        write_wrapped(page, FLAG_SUMMARY_COLUMN, summary);
    }
}

void help_write_overview(struct page *page)
{
    page_line(page, STYLE_PLAIN, "stackctl: " TAGLINE);
    write_heading(page, "Usage");
    page_line(page, STYLE_PLAIN, "  stackctl COMMAND [flags]");
    page_line(page, STYLE_PLAIN, "  stackctl COMMAND --help");

    for (const struct command_group *group = command_groups; group->title; group++) {
        write_heading(page, group->title);
        for (const struct command *const *command = group->commands; *command; command++) {
            if (!(*command)->summary)
                continue;
            page_add(page, STYLE_CYAN, "  %s", (*command)->name);
            write_wrapped(page, SUMMARY_COLUMN, (*command)->summary);
        }
    }
    write_heading(page, "Common flags");
    write_flags(page, GENERAL_FLAGS, NULL);
    write_heading(page, "Exit status");
    write_wrapped(page, INDENT, EXIT_STATUSES);
}

void help_write_command(struct page *page, const struct command *command)
{
    AUTO_FREE char *usage = help_usage(command);
    write_wrapped(page, 0, command->description);
    write_heading(page, "Usage");
    page_line(page, STYLE_PLAIN, "  %s", usage);
    write_heading(page, "Examples");
    page_add_lines(page, STYLE_PLAIN, INDENT, command->examples);
    write_heading(page, "Flags");
    write_flags(page, command->flags | TAKES(OUTPUT), command);
    page_end_line(page);
    page_line(page, STYLE_FAINT, "stackctl --help lists the common flags, such as --region.");
    json_auto_t *refused = flag_set_names(command->refused_flags);
    AUTO_FREE char *listed = json_strings_join(refused, ", ");
    if (*listed)
        page_line(page, STYLE_FAINT, "Of those, this command does not take %s.", listed);
}
