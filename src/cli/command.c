#include "cli/command.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

#define COMMANDS(...) ((const struct command *const[]){__VA_ARGS__, NULL})

const struct command_group command_groups[] = {
    {"Write a stack (offline)", COMMANDS(&init_command, &validate_command, &render_command,
                                         &graph_command, &eval_command, &permissions_command)},
    {"Start from what exists", COMMANDS(&discover_command, &import_command)},
    {"Change it",
     COMMANDS(&plan_command, &show_command, &apply_command, &delete_command, &rollback_command)},
    {"Look at it", COMMANDS(&list_command, &status_command, &output_command, &drift_command,
                            &retained_command, &history_command)},
    {"Look after its state",
     COMMANDS(&state_move_command, &state_forget_command, &state_export_command,
              &state_import_command, &state_migrate_command, &state_unlock_command)},
    {"In a cluster",
     COMMANDS(&controller_command, &install_command, &rollout_status_command,
              &rollout_pause_command, &rollout_resume_command, &rollout_undo_command)},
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

static const struct command *command_named(const char *name)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++)
        if (text_equal(command->name, name))
            return command;
    return NULL;
}

static bool refuse_unknown_command(const char *word, struct error *err)
{
    static const char *const synonyms[][2] = {
        {"destroy", "delete"}, {"down", "delete"},   {"rm", "delete"},       {"up", "apply"},
        {"deploy", "apply"},   {"diff", "plan"},     {"ls", "list"},         {"get", "list"},
        {"synth", "render"},   {"lint", "validate"}, {"describe", "status"},
    };
    AUTO_FREE char *family = text_format("%s ", word);
    json_auto_t *members = json_array();
    struct suggestion suggestion = {.word = word};
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (text_starts_with(command->name, family))
            json_strings_add(members, command->name + strlen(family));
        if (command->summary)
            suggestion_offer(&suggestion, command->name);
    }
    if (json_array_size(members) > 0) {
        AUTO_FREE char *listed = json_strings_join(members, ", ");
        return error_set(err, ERROR_ABSENT, "%s is followed by one of %s", word, listed);
    }
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (text_equal(word, synonyms[i][0]))
            suggestion.best = synonyms[i][1];

    error_format(err, ERROR_INVALID, "unknown command \"%s\"", word);
    if (suggestion.best)
        return error_hint(err, "did you mean \"%s\"?", suggestion.best);
    return error_hint(err, "stackctl --help lists the commands");
}

bool command_find(const json_t *words, const struct command **ret, struct error *err)
{
    const char *first = json_text_at(words, "[0]");
    const char *second = json_text_at(words, "[1]");
    AUTO_FREE char *both = text_format("%s %s", first, second ? second : "");
    *ret = command_named(both);
    if (!*ret)
        *ret = command_named(first);
    return *ret || refuse_unknown_command(first, err);
}

size_t command_words_used(const struct command *command, const json_t *words)
{
    return text_equal(command->name, json_text_at(words, "[0]")) ? 1 : 2;
}

flag_set command_flags(const struct command *command)
{
    return (command->flags | COMMON_FLAGS) & ~command->refused_flags;
}

char *command_formats(const struct command *command)
{
    if (!command || !command->formats)
        return text_copy("text json");
    return text_format("text json %s", command->formats);
}
