#include "aws/kinds/ec2/ec2.h"

const struct aws_tagging ec2_tagging = {
    .read = "tags",
    .put = CALL("CreateTags", "resources[]=$id tags=$tags"),
    .drop = CALL("DeleteTags", "resources[]=$id tags=$keys"),
};

bool ec2_get_associations(struct aws_task *task, const char *filter, json_t **ret,
                          struct error *err)
{
    json_auto_t *tables = NULL;
    aws_set_variable(task, "filter", json_string(filter));
    if (!aws_list(task, "DescribeRouteTables", "filters[].name=$filter filters[].values[]=$id",
                  "routeTables", &tables, err))
        return false;

    json_auto_t *all = aws_bind(task, "list=[].associations[]", tables);
    const char *id = aws_variable(task, "id");
    *ret = json_array();
    size_t index;
    json_t *association;
    json_array_foreach (json_at(all, "list"), index, association)
        if (text_equal(json_text_at(association, "subnetID"), id) ||
            text_equal(json_text_at(association, "gatewayID"), id))
            json_array_append(*ret, association);
    return true;
}
