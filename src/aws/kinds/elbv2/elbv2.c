#include "aws/kinds/elbv2/elbv2.h"

#include <string.h>

const struct aws_tagging elbv2_tagging = {
    .get = CALL("DescribeTags", "resourceARNs[]=$arn", .at = "tagDescriptions[0].tags"),
    .put = CALL("AddTags", "resourceARNs[]=$arn tags=$tags"),
    .drop = CALL("RemoveTags", "resourceARNs[]=$arn tagKeys=$keys"),
};

bool elbv2_create(struct aws_task *task, json_t *request, json_t **reply, struct error *err)
{
    const char *operation = task->table->create.operation;
    if (aws_send_once(task, operation, request, reply, err))
        return true;
    if (!strstr(err->message, "cannot specify tags on creation"))
        return false;
    json_put(request, "tags", NULL);
    return aws_send_once(task, operation, request, reply, err);
}
