#include "aws/cloudcontrol/cc_driver.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/policies.h"
#include "graph/manifest.h"

#include <string.h>

static void show_valid(struct invocation *invocation, const char *list, const char *noun,
                       const char *name)
{
    json_array_append_new(invocation_list(invocation, list), json_pack("{s:s}", "name", name));
    page_add(&invocation->out, STYLE_GREEN, "valid");
    page_line(&invocation->out, STYLE_PLAIN, "  %s %s", noun, name);
}

static void show_unchecked(struct invocation *invocation, const json_t *kinds)
{
    json_array_extend(invocation_list(invocation, "unchecked"), (json_t *)kinds);
    if (json_is_blank(kinds))
        return;
    page_end_line(&invocation->out);
    page_line(&invocation->out, STYLE_PLAIN,
              "The fields of these kinds went unchecked, as no CRD was given for them:");
    for (size_t i = 0; i < json_array_size(kinds); i++)
        page_line(&invocation->out, STYLE_FAINT, "  %s",
                  json_string_value(json_array_get(kinds, i)));
}

/* Each of `kinds` is an apiVersion, a space and a kind. */
static void warn_of_undriven(struct invocation *invocation, const json_t *kinds)
{
    bool goes_direct =
        text_equal(arguments_text_or(&invocation->arguments, FLAG_AWS, "direct"), "direct");
    for (size_t i = 0; goes_direct && i < json_array_size(kinds); i++) {
        const char *both = json_string_value(json_array_get(kinds, i));
        AUTO_FREE char *api_version = text_copy_part(both, strcspn(both, " "));
        const char *kind = both + strlen(api_version) + 1;
        if (!api_is_aws(api_version))
            continue;
        AUTO_FREE char *twin = cc_twin_of(api_version, kind);
        AUTO_FREE char *way =
            twin ? text_format("write it as its Cloud Control twin (stackctl explain %s)", twin)
                 : text_copy("look for its type in stackctl kinds --all");
        invocation_warn(invocation,
                        "stackctl does not drive ACK's %s of %s; %s, or leave it to ACK in your "
                        "cluster with --aws auto",
                        kind, api_version, way);
    }
}

static bool run(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    invocation_list(invocation, "stacks");
    invocation_list(invocation, "definitions");
    invocation_list(invocation, "policies");

    AUTO_POLICIES policies = {0};
    AUTO_INPUTS inputs = {0};
    bool policies_are_valid = policies_load(&policies, invocation);
    bool has_inputs = arguments_has(arguments, FLAG_FILE) || !arguments_has(arguments, FLAG_POLICY);
    if (has_inputs && !(inputs_load_offline(&inputs, invocation) &&
                        policies_add(&policies, invocation, project_policies(inputs.project))))
        return false;
    if (!policies_are_valid)
        return false;

    for (size_t i = 0; i < json_array_size(policies.documents); i++)
        show_valid(invocation, "policies", "policy",
                   json_text_at(json_array_get(policies.documents, i), "metadata.name"));
    if (!has_inputs)
        return true;
    if (!inputs_stack_to_show(&inputs, 0) && json_is_blank(project_policies(inputs.project)))
        return inputs_expect_stacks(&inputs, invocation);

    for (size_t i = 0; i < project_definition_count(inputs.project); i++)
        show_valid(invocation, "definitions", "definition",
                   project_definition(inputs.project, i)->name);
    for (size_t i = 0; i < project_stack_count(inputs.project); i++)
        show_valid(invocation, "stacks", "stack", project_stack(inputs.project, i)->name);
    warn_of_undriven(invocation, project_unchecked_kinds(inputs.project));
    show_unchecked(invocation, project_unchecked_kinds(inputs.project));
    return true;
}

const struct command validate_command = {
    .name = "validate",
    .summary = "Check files for mistakes",
    .description = "Checks the syntax, fields, types, references and cycles of the input, and "
                   "reports every mistake that it finds. A definition needs no instance. It uses "
                   "no network, credentials or state.",
    .examples = "stackctl validate -f stack.yaml\n"
                "stackctl validate -f definition.yaml -f crds/",
    .flags = INPUT_FLAGS | TAKES(POLICY),
    .run = run,
};
