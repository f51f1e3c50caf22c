#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/discovery.h"
#include "cli/import_sources.h"
#include "cli/view/values.h"
#include "graph/lifecycle.h"
#include "graph/limits.h"
#include "graph/manifest.h"
#include "graph/project.h"

#include "graph/yaml/yaml.h"
#include <string.h>
#include <unistd.h>

static json_t *make_graph(const struct arguments *arguments, json_t *nodes)
{
    return json_pack("{s:s, s:s, s:{s:s, s:s*, s:{s:s}}, s:{s:O}}", "apiVersion",
                     STACKCTL_GROUP "/v1alpha1", "kind", "ResourceGraph", "metadata", "name",
                     arguments_text_or(arguments, FLAG_NAME, "imported"), "namespace",
                     arguments_text(arguments, FLAG_NAMESPACE), "annotations", ANNOTATION_DATA_LOSS,
                     "refuse", "spec", "resources", nodes);
}

/* AWS allows things that a stack does not. The graph is still printed, as it can be mended. */
static void warn_of_mistakes(struct invocation *invocation, const json_t *graph)
{
    CLEANUP(project_free_at)
    struct project *project = project_new(
        &(struct project_options){.catalog = &services_offline_registry(NULL)->catalog});
    json_auto_t *errors = json_array();
    if (project_add_document(project, graph, errors) && project_compile(project, errors))
        return;
    for (size_t i = 0; i < json_array_size(errors); i++)
        invocation_warn(invocation, "fix this before you apply it: %s",
                        value_text(json_array_get(errors, i), "message"));
}

static bool check_flags(const struct arguments *arguments, struct error *err)
{
    bool is_terraform = arguments_has(arguments, FLAG_FROM_TERRAFORM);
    bool has_operands = !json_is_blank(arguments->operands);
    if (is_terraform || arguments_has(arguments, FLAG_FROM_ACK)) {
        const flag_set others =
            FILTER_FLAGS | TAKES(RELATED) | (is_terraform ? TAKES(FROM_ACK) : 0);
        if (has_operands)
            return error_set(err, ERROR_INVALID, "an import from another tool takes no KIND/ID");
        return arguments_exclude(arguments, others, "does not go with an import from another tool",
                                 err);
    }
    if (!arguments_exclude(arguments, TAKES(RELEASE), "needs --from-terraform or --from-ack", err))
        return false;
    if (has_operands)
        return true;
    if (!arguments_exclude(arguments, TAKES(RELATED), "needs KIND/ID", err))
        return false;
    if (!arguments_exclude(arguments, FILTER_FLAGS, "", err))
        return true;
    error_format(err, ERROR_INVALID, "import needs KIND/ID..., or a flag that says what to import");
    return error_hint(err, "--unmanaged takes all that \"stackctl discover --unmanaged\" lists");
}

/* A file that has this very text may stay, so that the same import can be run again. */
static bool is_free(const char *path, const char *text, struct error *err)
{
    AUTO_BUFFER held = {0};
    if (!path || access(path, F_OK) != 0 ||
        (file_read(path, LIMIT_FILE_BYTES, &held, err) && text_equal(buffer_text(&held), text)))
        return true;
    error_format(err, ERROR_EXISTS, "%s exists, and import overwrites nothing", path);
    return error_hint(err, "move it away, or name another file with --out or --release");
}

static bool create(const char *path, const char *text, struct error *err)
{
    return !path || access(path, F_OK) == 0 || file_create(path, text, strlen(text), err);
}

static bool deliver(struct invocation *invocation, const json_t *graph, const char *release)
{
    const struct arguments *arguments = &invocation->arguments;
    bool is_terraform = arguments_has(arguments, FLAG_FROM_TERRAFORM);
    const char *out = arguments_text(arguments, FLAG_OUT);
    const char *release_path =
        release
            ? arguments_text_or(arguments, FLAG_RELEASE, is_terraform ? "removed.tf" : "release.sh")
            : NULL;
    AUTO_BUFFER text = {0};
    if (out)
        yaml_write(&text, graph);
    const char *yaml = buffer_text(&text);
    struct error err;
    if (out && text_equal(out, release_path))
        return invocation_refuse(invocation, ERROR_INVALID, NULL,
                                 "--out and --release name one file");
    if (!is_free(out, yaml, &err) || !is_free(release_path, release, &err) ||
        !create(out, yaml, &err) || !create(release_path, release, &err))
        return invocation_fail(invocation, &err);

    json_object_set_new(invocation->result, "graph", json_share(graph));
    size_t count = json_array_size(json_at(graph, "spec.resources"));
    if (out)
        page_line(&invocation->out, STYLE_PLAIN, "Wrote %zu node%s to %s.", count, plural(count),
                  out);
    else if (!invocation_wants(invocation, "json"))
        value_write_yaml(&invocation->out, graph);
    if (release_path) {
        json_object_set_new(invocation->result, "release", json_string(release_path));
        page_notice("Wrote %s. Before you apply the stack, %s.", release_path,
                    is_terraform ? "put that in Terraform's folder in place of the resources that "
                                   "it names, and apply it there"
                                 : "run that with sh, so that ACK lets go");
    }
    return true;
}

static void report_left_out(struct invocation *invocation, const json_t *subjects)
{
    json_t *left_out = invocation_list(invocation, "leftOut");
    size_t index;
    json_t *subject;
    json_array_foreach ((json_t *)subjects, index, subject) {
        const char *reason = json_text_at(subject, "error.message");
        if (!reason)
            continue;
        const char *origin = value_text(subject, "origin");
        json_array_append_new(left_out, json_pack("{ss, ss}", "object", origin, "reason", reason));
        invocation_warn(invocation, "%s is left out: %s", origin, reason);
    }
}

static bool run(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    struct error err;
    if (!check_flags(arguments, &err))
        return invocation_fail(invocation, &err);
    AUTO_SERVICES services = {0};
    CLEANUP(import_run_release)
    struct import_run run = {&services, {.verb = "Read"}, .subjects = json_array()};
    if (!services_start(&services, invocation) ||
        !(arguments_has(arguments, FLAG_FROM_TERRAFORM) ? import_from_terraform(&run)
          : arguments_has(arguments, FLAG_FROM_ACK)     ? import_from_ack(&run)
                                                        : import_from_account(&run)))
        return false;

    report_left_out(invocation, run.subjects);
    json_auto_t *warnings = json_array();
    json_auto_t *nodes = import_make_nodes(run.import, warnings);
    import_free_at(&run.import);
    run.import = NULL;
    if (json_is_blank(nodes))
        return invocation_refuse(invocation, ERROR_ABSENT, NULL, "there is nothing to import");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        invocation_warn(invocation, "%s", json_string_value(json_array_get(warnings, i)));

    json_auto_t *graph = make_graph(arguments, nodes);
    warn_of_mistakes(invocation, graph);
    return deliver(invocation, graph, run.release);
}

const struct command import_command = {
    .name = "import",
    .summary = "Print a stack that adopts existing AWS objects",
    .operands = "[KIND/ID]...",
    .description =
        "Reads the objects and prints one ResourceGraph for them all, in which the ids "
        "that link them are references. Name them by an id, a name or an ARN, choose "
        "them with the filters of discover, or take those of Terraform or ACK. Defaults "
        "and secrets are left out. It changes nothing in AWS; applying the result adopts "
        "the objects and changes only their tags.",
    .examples = "stackctl import --unmanaged --name account --out stack.yaml\n"
                "stackctl import VPC/vpc-0a1b2c3d --related --name network\n"
                "stackctl import Bucket/my-assets Role/my-app > stack.yaml\n"
                "stackctl import --from-terraform terraform.tfstate --out stack.yaml\n"
                "stackctl import --from-ack -n shop --out stack.yaml",
    .flags = TAKES(NAME) | TAKES(OUT) | FILTER_FLAGS | TAKES(RELATED) | TAKES(FROM_TERRAFORM) |
             TAKES(FROM_ACK) | TAKES(RELEASE) | TAKES(PARALLELISM),
    .formats = "yaml",
    .run = run,
};
