#include "cli/invocation.h"
#include "graph/base/file.h"
#include "graph/base/text.h"

#include <string.h>

#define FILE_NAME "stack.yaml"

/* With its suffixes, the name must still fit a bucket's. */
enum { LONGEST_NAME = 32 };

#define FIRST_STACK                                                                                \
    "apiVersion: stackctl.dev/v1alpha1\n"                                                          \
    "kind: ResourceGraph\n"                                                                        \
    "metadata:\n"                                                                                  \
    "  name: \"%1$s\"\n"                                                                           \
    "spec:\n"                                                                                      \
    "  params:\n"                                                                                  \
    "    env: dev # change it with --set env=prod\n"                                               \
    "  resources:\n"                                                                               \
    "    - id: files\n"                                                                            \
    "      template:\n"                                                                            \
    "        apiVersion: s3.services.k8s.aws/v1alpha1\n"                                           \
    "        kind: Bucket # stackctl explain Bucket lists its fields\n"                            \
    "        metadata:\n"                                                                          \
    "          name: files\n"                                                                      \
    "        spec:\n"                                                                              \
    "          name: %1$s-${params.env}-${aws.accountID}\n"                                        \
    "    - id: jobs\n"                                                                             \
    "      template:\n"                                                                            \
    "        apiVersion: sqs.services.k8s.aws/v1alpha1\n"                                          \
    "        kind: Queue\n"                                                                        \
    "        metadata:\n"                                                                          \
    "          name: jobs\n"                                                                       \
    "        spec:\n"                                                                              \
    "          queueName: %1$s-${params.env}-jobs\n"                                               \
    "          tags:\n"                                                                            \
    "            # Reading another node makes this one wait for it.\n"                             \
    "            bucket: ${files.status.ackResourceMetadata.arn}\n"                                \
    "  outputs:\n"                                                                                 \
    "    bucket: ${files.spec.name}\n"                                                             \
    "    queueURL: ${jobs.status.queueURL}\n"

static bool is_good_name(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= LONGEST_NAME && name[0] != '-' && name[length - 1] != '-' &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == length;
}

static bool run(struct invocation *invocation)
{
    const char *given = arguments_operand(&invocation->arguments, 0);
    const char *name = given ? given : "hello";
    if (!is_good_name(name))
        return invocation_refuse(invocation, ERROR_INVALID,
                                 "use up to 32 lower-case letters, digits and inner hyphens",
                                 "\"%s\" cannot name a stack and its bucket", name);

    AUTO_FREE char *text = text_format(FIRST_STACK, name);
    struct error err;
    if (!file_create(FILE_NAME, text, strlen(text), &err)) {
        if (err.kind == ERROR_EXISTS)
            error_format(&err, ERROR_EXISTS, FILE_NAME " already exists, and was left as it is");
        return invocation_fail(invocation, &err);
    }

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
