/* Every command, described once for the parser, the help, the manual page and completion. */
#pragma once
#include "base/error.h"
#include "cli/flags.h"

struct invocation;

struct command {
    const char *name;     /* one word, or two as in "state export" */
    const char *summary;  /* one line; NULL hides the command */
    const char *operands; /* as help shows them: "NAME [KEY]". They set how many are accepted */
    const char *description;
    const char *examples;   /* one a line */
    flag_set flags;         /* those that matter to it; COMMON_FLAGS are accepted too */
    flag_set refused_flags; /* common ones that it would be dangerous to pass over */
    const char *formats;    /* for -o beyond text and json, separated by spaces; or NULL */

    /* A failure leaves at least one error in the invocation. */
    bool (*run)(struct invocation *invocation);
};

struct command_group {
    const char *title;
    const struct command *const *commands; /* ends with NULL */
};

/* Ends with a NULL title. */
extern const struct command_group command_groups[];

/* Counts through all commands from 0; NULL after the last. */
const struct command *command_at(size_t index);
/* The command that the first one or two of these strings name. ERROR_ABSENT if it lacks its
 * second word. */
bool command_find(const json_t *words, const struct command **ret, struct error *err) MUST_CHECK;
/* How many of the words in which it was found are its name. */
size_t command_words_used(const struct command *command, const json_t *words);
/* All that it accepts. */
flag_set command_flags(const struct command *command);
/* "text json", and its own formats unless it is NULL. The caller frees it. */
char *command_formats(const struct command *command);

extern const struct command apply_command;
extern const struct command complete_command;
extern const struct command completion_command;
extern const struct command controller_command;
extern const struct command delete_command;
extern const struct command discover_command;
extern const struct command drift_command;
extern const struct command eval_command;
extern const struct command explain_command;
extern const struct command graph_command;
extern const struct command help_command;
extern const struct command history_command;
extern const struct command import_command;
extern const struct command init_command;
extern const struct command install_command;
extern const struct command kinds_command;
extern const struct command list_command;
extern const struct command output_command;
extern const struct command permissions_command;
extern const struct command plan_command;
extern const struct command render_command;
extern const struct command retained_command;
extern const struct command rollback_command;
extern const struct command rollout_pause_command;
extern const struct command rollout_resume_command;
extern const struct command rollout_status_command;
extern const struct command rollout_undo_command;
extern const struct command schema_command;
extern const struct command show_command;
extern const struct command state_export_command;
extern const struct command state_forget_command;
extern const struct command state_import_command;
extern const struct command state_migrate_command;
extern const struct command state_move_command;
extern const struct command state_unlock_command;
extern const struct command status_command;
extern const struct command validate_command;
extern const struct command version_command;
