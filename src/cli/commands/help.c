#include "cli/view/help.h"

#include "base/json.h"
#include "cli/invocation.h"

static void list_commands(json_t *entries)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (!command->summary)
            continue;
        json_t *names = flag_set_names(command_flags(command));
        json_array_append_new(entries,
                              json_pack("{s:s, s:s, s:s*, s:s, s:o}", "name", command->name,
                                        "summary", command->summary, "operands", command->operands,
                                        "examples", command->examples, "flags", names));
    }
}

static bool run(struct invocation *invocation)
{
    const json_t *words = invocation->arguments.operands;
    const struct command *command = NULL;
    struct error err;
    /* `stackctl state --help` names no one command, and gets the overview. */
    if (!json_is_blank(words) && !command_find(words, &command, &err) && err.kind != ERROR_ABSENT)
        return invocation_fail(invocation, &err);

    list_commands(invocation_list(invocation, "commands"));
    if (invocation_wants(invocation, "man"))
        help_write_manual(&invocation->out);
    else if (command && command->summary)
        help_write_command(&invocation->out, command);
    else
        help_write_overview(&invocation->out);
    return true;
}

const struct command help_command = {
    .name = "help",
    .summary = "Show help for a command",
    .operands = "[COMMAND]...",
    .description = "Shows a command's flags and examples, or with -o man prints the manual page.",
    .examples = "stackctl help apply\n"
                "stackctl help -o man | man -l -",
    .formats = "man",
    .run = run,
};
