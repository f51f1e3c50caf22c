#include "aws/kinds/sns/sns.h"

bool sns_put_attributes(struct aws_task *task, const char *operation, json_t *request,
                        struct error *err)
{
    json_auto_t *attributes = json_share(json_at(request, "attributes"));
    json_put(request, "attributes", NULL);
    const char *name;
    json_t *value;
    json_object_foreach (attributes, name, value) {
        json_put(request, "attributeName", json_string(name));
        json_put(request, "attributeValue", json_share(value));
        if (!aws_send(task, operation, request, NULL, err))
            return false;
    }
    return true;
}

bool sns_delivery_policy_is_met(const json_t *want, const json_t *have)
{
    json_auto_t *wanted = json_loads(json_string_value(want), 0, NULL);
    json_auto_t *held = json_loads(json_string_value(have), 0, NULL);
    return aws_meets(wanted, held);
}
