#include "base/embed.h"
#include "base/file.h"
#include "cli/invocation.h"

#include <string.h>
#include <sys/stat.h>

#define FILE_NAME "stack.yaml"
#define DEFAULT_NAME "hello"

/* With its suffixes, the name must still fit a bucket's. */
enum { LONGEST_NAME = 32 };

EMBED_TEXT(first_stack, "src/cli/commands/init.yaml");

static char *first_stack_named(const char *name)
{
    AUTO_BUFFER text = {0};
    const char *rest = first_stack;
    for (const char *found; (found = strstr(rest, DEFAULT_NAME));) {
        buffer_printf(&text, "%.*s%s", (int)(found - rest), rest, name);
        rest = found + strlen(DEFAULT_NAME);
    }
    buffer_add_text(&text, rest);
    return buffer_take(&text);
}

static bool is_good_name(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= LONGEST_NAME && name[0] != '-' && name[length - 1] != '-' &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == length;
}

/* It is source, to be shared like any other. Some file systems keep no modes, so this may fail. */
static void give_usual_mode(const char *path)
{
    mode_t mask = umask(0);
    umask(mask);
    chmod(path, DEFFILEMODE & ~mask);
}

static bool run(struct invocation *invocation)
{
    const char *given = arguments_operand(&invocation->arguments, 0);
    const char *name = given ? given : DEFAULT_NAME;
    if (!is_good_name(name))
        return invocation_refuse(invocation, ERROR_INVALID,
                                 "use up to 32 lower-case letters, digits and inner hyphens",
                                 "\"%s\" cannot name a stack and its bucket", name);

    AUTO_FREE char *text = first_stack_named(name);
    struct error err;
    if (!file_create(FILE_NAME, text, strlen(text), &err)) {
        if (err.kind == ERROR_EXISTS)
            error_format(&err, ERROR_EXISTS, FILE_NAME " already exists, and was left as it is");
        return invocation_fail(invocation, &err);
    }
    give_usual_mode(FILE_NAME);

    json_object_set_new(invocation->result, "file", json_string(FILE_NAME));
    page_add_lines(&invocation->out, STYLE_PLAIN, 0,
                   "Wrote " FILE_NAME ", a stack of a bucket and a queue. Next:\n"
                   "  stackctl graph -f " FILE_NAME "\n"
                   "  stackctl apply -f " FILE_NAME);
    return true;
}

const struct command init_command = {
    .name = "init",
    .summary = "Write a first stack in this folder",
    .operands = "[NAME]",
    .description = "Writes " FILE_NAME ", a small working stack to start from. It never overwrites "
                   "a file.",
    .examples = "stackctl init shop",
    .run = run,
};
