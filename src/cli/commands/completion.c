/* Each script only passes the words to `stackctl __complete`, and offers files if it gets nothing
 * back, so completion never falls behind the binary. */
#include "base/embed.h"
#include "base/text.h"
#include "cli/invocation.h"

EMBED_TEXT(bash_script, "src/cli/commands/completion.bash");
EMBED_TEXT(zsh_script, "src/cli/commands/completion.zsh");
EMBED_TEXT(fish_script, "src/cli/commands/completion.fish");

static const char *const scripts[][2] = {
    {"bash", bash_script},
    {"zsh", zsh_script},
    {"fish", fish_script},
};

static bool run(struct invocation *invocation)
{
    const char *shell = arguments_operand(&invocation->arguments, 0);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        if (!text_equal(scripts[i][0], shell))
            continue;
        json_object_set_new(invocation->result, "script", json_string(scripts[i][1]));
        page_add_data(&invocation->out, scripts[i][1]);
        return true;
    }
    return invocation_refuse(invocation, ERROR_INVALID, "use bash, zsh or fish",
                             "there is no completion for \"%s\"", shell);
}

const struct command completion_command = {
    .name = "completion",
    .summary = "Print the completion script for bash, zsh or fish",
    .operands = "SHELL",
    .description = "Prints a script that completes commands, flags, formats, kinds and the names "
                   "of stacks in a local store.",
    .examples = "source <(stackctl completion bash)\n"
                "stackctl completion fish > ~/.config/fish/completions/stackctl.fish",
    .run = run,
};
