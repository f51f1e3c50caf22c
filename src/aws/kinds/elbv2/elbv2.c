#include "aws/kinds/elbv2/elbv2.h"

const struct aws_tagging elbv2_tagging = {
    .get = CALL("DescribeTags", "resourceARNs[]=$arn", .at = "tagDescriptions[0].tags"),
    .put = CALL("AddTags", "resourceARNs[]=$arn tags=$tags"),
    .drop = CALL("RemoveTags", "resourceARNs[]=$arn tagKeys=$keys"),
};
