#include "aws/kinds/kms/kms.h"

#include <string.h>

bool kms_key_arn(struct aws_task *task, const char *key, json_t **ret, struct error *err)
{
    json_auto_t *request = json_pack("{ss}", "keyID", key);
    if (!strstr(key, "alias/")) {
        json_auto_t *made =
            aws_bind(task, "arn='arn:{$partition}:kms:{$region}:{$account}:key/{keyID}'", request);
        *ret = text_starts_with(key, "arn:") ? json_string(key) : json_share(json_at(made, "arn"));
        return true;
    }
    json_auto_t *reply = NULL;
    if (!aws_send(task, "kms:DescribeKey", request, &reply, err))
        return false;
    *ret = json_share(json_at(reply, "keyMetadata.arn"));
    return true;
}
