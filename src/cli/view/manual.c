#include "cli/version.h"
#include "cli/view/help.h"

static void write_request(struct page *page, const char *request)
{
    page_add_lines(page, STYLE_PLAIN, 0, request);
}

/* The leading \& keeps a line that starts with a full stop from being read as a request. */
static void write_text(struct page *page, const char *text)
{
    AUTO_BUFFER escaped = {0};
    buffer_add_text(&escaped, "\\&");
    for (; *text; text++) {
        if (*text == '-')
            buffer_add_text(&escaped, "\\-");
        else if (*text == '\'')
            buffer_add_text(&escaped, "\\(aq");
        else if (*text == '\\')
            buffer_add_text(&escaped, "\\e");
        else
            buffer_add_char(&escaped, *text);
    }
    page_add_lines(page, STYLE_PLAIN, 0, escaped.data);
}

static void write_flags(struct page *page, flag_set set, const struct command *command)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!flag_is_in(set, flag))
            continue;
        AUTO_FREE char *label = help_flag_label(flag);
        AUTO_FREE char *summary = help_flag_summary(flag, command);
        write_request(page, ".TP\n.B");
        write_text(page, label);
        write_text(page, summary);
    }
}

static void write_command(struct page *page, const struct command *command)
{
    AUTO_FREE char *usage = help_usage(command);
    write_request(page, ".SS");
    write_text(page, usage);
    write_text(page, command->description);
    write_request(page, ".PP\n.RS\n.EX");
    write_text(page, command->examples);
    write_request(page, ".EE\n.RE");
    write_flags(page, command->flags | (command->formats ? TAKES(OUTPUT) : 0), command);
}

void help_write_manual(struct page *page)
{
    write_request(page, ".TH STACKCTL 1 \"\" \"stackctl " STACKCTL_VERSION "\"\n"
                        ".SH NAME\nstackctl \\- " TAGLINE "\n"
                        ".SH SYNOPSIS\n.B stackctl\n.I command\n.RI [ flags ]\n"
                        ".SH COMMANDS");
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (command->summary)
            write_command(page, command);

    write_request(page, ".SH FLAGS OF EVERY COMMAND");
    write_flags(page, GENERAL_FLAGS, NULL);
    write_request(page, ".SH EXIT STATUS");
    write_text(page, EXIT_STATUSES);
    write_request(page, ".SH ENVIRONMENT");
    write_text(page, "AWS settings follow the variables and files of the AWS CLI, and Kubernetes "
                     "settings follow KUBECONFIG. NO_COLOR turns colour off.");
}
