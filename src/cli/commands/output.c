#include "base/json.h"
#include "base/text.h"
#include "cli/stack_name.h"
#include "cli/summaries.h"
#include "cli/view/values.h"

static bool refuse_key(struct invocation *invocation, const json_t *summary, const char *key)
{
    json_auto_t *keys = json_array();
    struct suggestion suggestion = {.word = key};
    const char *known;
    json_t *value;
    json_object_foreach (json_object_get(summary, "outputs"), known, value) {
        suggestion_offer(&suggestion, known);
        json_strings_add(keys, known);
    }
    AUTO_FREE char *listed = json_strings_join(keys, ", ");
    AUTO_FREE char *hint = suggestion.best ? text_format("did you mean \"%s\"?", suggestion.best)
                                           : text_format("it has %s", *listed ? listed : "none");
    return invocation_refuse(invocation, ERROR_ABSENT, hint, "%s has no output \"%s\"",
                             value_text(summary, "name"), key);
}

static bool run(struct invocation *invocation)
{
    AUTO_SERVICES services = {0};
    if (!services_start(&services, invocation))
        return false;
    AUTO_SESSION *session = stack_open_operand(&services, ACCESS_READ);
    json_auto_t *summary = session ? stack_summary_if_applied(&services, session) : NULL;
    if (!summary)
        return false;

    json_t *outputs = json_object_get(summary, "outputs");
    const char *key = arguments_operand(&invocation->arguments, 1);
    if (!key) {
        invocation->bare = outputs ? json_incref(outputs) : json_object();
        values_write(&invocation->out, 0, outputs);
        return true;
    }

    json_t *value = json_object_get(outputs, key);
    invocation->bare = json_incref(value ? value : json_at(outputs, key));
    if (!invocation->bare)
        return refuse_key(invocation, summary, key);
    value_write_whole(&invocation->out, invocation->bare);
    return true;
}

const struct command output_command = {
    .name = "output",
    .summary = "Print a stack's outputs",
    .operands = "NAME [KEY]",
    .description = "Prints the outputs that the last apply recorded. With a key, or a path such as "
                   "subnets[0], it prints that value alone, for a script to capture.",
    .examples = "stackctl output site\n"
                "bucket=$(stackctl output site bucket)",
    .run = run,
};
