#include "cli/command.h"

#include "graph/base/text.h"

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

const struct command_group command_groups[] = {
    {"Write a stack (offline)",
     COMMANDS(&init_command, &validate_command, &render_command, &graph_command, &eval_command)},
    {"Start from what exists", COMMANDS(&import_command)},
    {"Change it", COMMANDS(&plan_command, &apply_command, &delete_command, &rollback_command)},
    {"Look at it", COMMANDS(&list_command, &status_command, &output_command, &drift_command,
                            &retained_command, &history_command)},
    {"Look after its state", COMMANDS(&state_export_command, &state_import_command,
                                      &state_migrate_command, &state_unlock_command)},
    {"In a cluster", COMMANDS(&controller_command, &install_command)},
    {"Reference", COMMANDS(&kinds_command, &explain_command, &schema_command, &completion_command,
                           &complete_command, &version_command, &help_command)},
    {NULL, NULL},
};

const struct command *command_at(size_t index)
{
    for (const struct command_group *group = command_groups; group->title; group++)
        for (const struct command *const *command = group->commands; *command; command++)
            if (index-- == 0)
                return *command;
    return NULL;
}

const struct command *command_find(const char *name)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

flag_set command_flags(const struct command *command)
{
    return (command->flags | COMMON_FLAGS) & ~command->refused_flags;
}

char *command_formats(const struct command *command)
{
    if (!command->formats)
        return text_copy("text json");
    return text_format("text json %s", command->formats);
}
