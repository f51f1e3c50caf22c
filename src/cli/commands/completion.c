/* Each script only passes the words to `stackctl __complete`, and offers files if it gets nothing
 * back, so completion never falls behind the binary. */
#include "cli/invocation.h"
#include "graph/base/text.h"

static const char *const scripts[][2] = {
    {"bash", "_stackctl() {\n"
             "    mapfile -t COMPREPLY < <(\"$1\" __complete -- \"${COMP_WORDS[@]:1:COMP_CWORD}\" "
             "2>/dev/null)\n"
             "}\n"
             "complete -o default -F _stackctl stackctl\n"},
    {"zsh",
     "#compdef stackctl\n"
     "_stackctl() {\n"
     "    local -a found\n"
     "    found=(${(f)\"$(stackctl __complete -- \"${(@)words[2,CURRENT]}\" 2>/dev/null)\"})\n"
     "    if (( $#found )); then compadd -a found; else _files; fi\n"
     "}\n"
     "if [[ $funcstack[1] == _stackctl ]]; then _stackctl; else compdef _stackctl stackctl; "
     "fi\n"},
    {"fish", "function __stackctl_complete\n"
             "    set -l before (commandline -opc)\n"
             "    set -l word (commandline -ct)\n"
             "    set -e before[1]\n"
             "    set -l found (stackctl __complete -- $before \"$word\" 2>/dev/null)\n"
             "    if set -q found[1]\n"
             "        printf '%s\\n' $found\n"
             "    else\n"
             "        __fish_complete_path \"$word\"\n"
             "    end\n"
             "end\n"
             "complete -c stackctl -f -a '(__stackctl_complete)'\n"},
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
