#include "controller/controller.h"

#include "aws/client.h"
#include "base/text.h"
#include "cli/interrupt.h"
#include "cli/services.h"
#include "cli/version.h"
#include "cli/word_lists.h"

static void print_log_line(const char *line)
{
    page_notice("%s", line);
}

static json_t *split_at_commas(const json_t *lists)
{
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(lists); i++) {
        json_auto_t *words = words_split(json_string_value(json_array_get(lists, i)), ", ");
        json_array_extend(names, words);
    }
    return names;
}

static bool run(struct invocation *invocation)
{
    const struct arguments *arguments = &invocation->arguments;
    CLEANUP(aws_client_free_at) struct aws_client *aws = services_new_aws(arguments);
    CLEANUP(kube_free_at) struct kube *kube = services_new_kube(arguments);
    json_auto_t *aws_namespaces = split_at_commas(arguments->values[FLAG_AWS_NAMESPACES]);
    struct controller_options options = {
        .kube = kube,
        .aws = aws,
        .namespace = arguments_text_or(arguments, FLAG_NAMESPACE, CONTROLLER_NAMESPACE),
        .selector = arguments_text(arguments, FLAG_SELECTOR),
        .listen = arguments_text(arguments, FLAG_LISTEN),
        .aws_namespaces = aws_namespaces,
        .resync_ms = arguments_number(arguments, FLAG_RESYNC) ?: CONTROLLER_RESYNC_MS,
        .visibility_ms = arguments_number(arguments, FLAG_VISIBILITY_WINDOW),
        .workers = (unsigned)arguments_number(arguments, FLAG_WORKERS) ?: CONTROLLER_WORKERS,
        .kept_revisions =
            (unsigned)arguments_number(arguments, FLAG_KEEP_REVISIONS) ?: CONTROLLER_REVISIONS,
        .version = STACKCTL_VERSION,
        .kro_version = arguments_text(arguments, FLAG_KRO_VERSION),
        .is_as_kro = arguments_has(arguments, FLAG_AS_KRO),
        .deletes_crds = arguments_has(arguments, FLAG_ALLOW_CRD_DELETION),
        .elects_leader = arguments_has(arguments, FLAG_LEADER_ELECT),
        .refuses_data_loss = text_equal(arguments_text(arguments, FLAG_DATA_LOSS), "refuse"),
        .serves_cloud_control = arguments_has(arguments, FLAG_CLOUD_CONTROL),
        .stop = interrupt_flag(),
        .log = print_log_line,
    };
    services_prepare_network(arguments);
    interrupt_catch(INTERRUPT_QUIETLY);

    struct error err;
    return (route_parse(arguments_text_or(arguments, FLAG_AWS, "auto"), &options.route, &err) &&
            controller_run(&options, &err)) ||
           invocation_fail(invocation, &err);
}

const struct command controller_command = {
    .name = "controller",
    .summary = "Run the Kubernetes controller",
    .description = "Serves ResourceGraphs, kro's definitions and their instances until it is "
                   "stopped, logging JSON lines on standard error. Its records live in --namespace "
                   "(default " CONTROLLER_NAMESPACE "), and --aws defaults to auto.",
    .examples = "stackctl controller --aws-namespaces platform --listen :8080 --leader-elect",
    .flags = CONTROLLER_FLAGS | TAKES(LISTEN) | TAKES(LEADER_ELECT) | TAKES(VISIBILITY_WINDOW),
    .refused_flags = TAKES(POLICY) | TAKES(STATE) | TAKES(SCOPE),
    .run = run,
};
