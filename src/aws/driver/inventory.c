/* Lists every object of a kind, a page at a time. */
#include "aws/driver/operations.h"
#include "aws/kinds/route53/route53.h"

/* For a kind whose table's `list` is missing, or is not enough. */
struct list_row {
    const char *kind;
    struct aws_step step;  /* in place of the table's; it has $parent, as in `struct list_query` */
    const char *parent;    /* a kind */
    const char *page_size; /* a binding. Without one, EC2 sends everything in one reply */
    bool (*keep)(json_t *item); /* may edit it */
};

static bool spell_record_name(json_t *record)
{
    json_put(record, "name", route53_name(json_text_at(record, "name")));
    return true;
}

/* Until then it has no ARN. */
static bool is_confirmed(json_t *subscription)
{
    return text_starts_with(json_text_at(subscription, "subscriptionARN"), "arn:");
}

#define IN_CLUSTER(operation, items, identity)                                                     \
    CALL(operation, "clusterName=$parent.id", .at = (items),                                       \
         .gives = "clusterName=$parent.id " identity, .absent = "ResourceNotFoundException"),      \
        .parent = "eks/Cluster"

static const struct list_row ROWS[] = {
    {"cloudfront/OriginAccessControl",
     .step = CALL("ListOriginAccessControls", .at = "originAccessControlList.items")},
    {"dynamodb/Table", .step = CALL("ListTables", .at = "tableNames", .gives = "tableName=.")},
    {"ec2/Instance", .page_size = "maxResults=200"},
    {"ec2/InternetGateway", .page_size = "maxResults=1000"},
    {"ec2/LaunchTemplate", .page_size = "maxResults=200"},
    {"ec2/NATGateway", .page_size = "maxResults=1000"},
    {"ec2/RouteTable", .page_size = "maxResults=100"},
    {"ec2/SecurityGroup", .page_size = "maxResults=500"},
    {"ec2/Subnet", .page_size = "maxResults=500"},
    {"ec2/VPC", .page_size = "maxResults=1000"},
    {"ec2/VPCEndpoint", .page_size = "maxResults=500"},
    {"eks/AccessEntry", IN_CLUSTER("ListAccessEntries", "accessEntries", "principalARN=.")},
    {"eks/Addon", IN_CLUSTER("ListAddons", "addons", "name=.")},
    {"eks/Nodegroup", IN_CLUSTER("ListNodegroups", "nodegroups", "name=.")},
    {"eks/PodIdentityAssociation",
     IN_CLUSTER("ListPodIdentityAssociations", "associations", "associationID")},
    {"elbv2/Listener",
     CALL("DescribeListeners", "loadBalancerARN=$parent.arn", .at = "listeners",
          .absent = "LoadBalancerNotFound"),
     .parent = "elbv2/LoadBalancer"},
    {"kms/Key", .step = CALL("ListKeys", .at = "keys")},
    {"route53/RecordSet",
     CALL("ListResourceRecordSets", "hostedZoneID=$parent.id", .at = "resourceRecordSets",
          .gives = "hostedZoneID=$parent.id name recordType=type setIdentifier",
          .absent = "NoSuchHostedZone"),
     .parent = "route53/HostedZone", .keep = spell_record_name},
    {"sns/Subscription",
     CALL("ListSubscriptionsByTopic", "topicARN=$parent.arn", .at = "subscriptions",
          .gives = "arn=subscriptionARN", .absent = "NotFound"),
     .parent = "sns/Topic", .keep = is_confirmed},
};

static const struct list_row *row_of(const struct kind *kind)
{
    static const struct list_row NONE = {0};
    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        if (aws_table_named(ROWS[i].kind) == ((const struct aws_description *)kind)->table)
            return &ROWS[i];
    return &NONE;
}

const struct kind *aws_listed_under(const struct kind *kind)
{
    const char *parent = row_of(kind)->parent;
    return parent ? &aws_describe(aws_table_named(parent))->kind : NULL;
}

/* Whether the item tells the object's id, ARN and state, so that the main read can be saved. */
static bool stands_for_read(const struct aws_task *task, const struct aws_step *step,
                            const json_t *item)
{
    const struct aws_table *table = task->table;
    if (!table->tagging || aws_lists_whole_objects(table, step))
        return true;
    json_auto_t *arn = table->arn ? source_value(table->arn, item, task->variables) : NULL;
    return arn && !table->tagging->read && !table->id && !step->gives &&
           (!table->states.path || json_at(item, table->states.path));
}

static bool absorb(struct aws_task *task, const json_t *raw, struct object **ret, struct error *err)
{
    bool exists = false;
    if (!aws_absorb(task, raw, &exists, err))
        return false;
    *ret = exists ? aws_object_so_far(task) : NULL;
    return true;
}

static bool add_item(const struct call *call, const struct list_query *query,
                     const struct aws_step *step, const json_t *item, struct object_list *ret,
                     struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    const struct aws_table *table = task.table;
    aws_set_variable(&task, "parent", json_share(query->parent));
    json_auto_t *identity = aws_identity_from(&task, step->gives ?: table->identity, item);
    if (!identity)
        return error_set(err, ERROR_FAILED, "AWS listed a %s without its identity", table->kind);
    aws_task_identify(&task, identity);

    struct object *object = NULL;
    bool is_enough = stands_for_read(&task, step, item);
    if (is_enough && (!table->tagging || table->tagging->read)) {
        if (!absorb(&task, item, &object, err))
            return false;
    } else {
        object = NEW(struct object);
        object->id = aws_task_id(&task, NULL) ?: text_copy(aws_variable(&task, "id"));
        object->identity = TAKE(identity);
        object->memo = is_enough ? json_share(item) : NULL;
    }
    if (object)
        *APPEND(ret->items, ret->count) = object;
    return true;
}

bool aws_list_page(const struct call *call, const struct list_query *query, struct object_list *ret,
                   json_t **cursor, struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    const struct list_row *row = row_of(call->kind);
    const struct aws_step *step = aws_step_exists(&row->step) ? &row->step : &task.table->list;
    if (!aws_step_exists(step))
        return error_set(err, ERROR_REFUSED, "it has no list");
    *cursor = NULL;
    if (row->parent && !query->parent)
        return true;

    aws_set_variable(&task, "parent", json_share(query->parent));
    json_auto_t *request = aws_bind(&task, step->sends, NULL);
    json_object_update_new(request, aws_bind(&task, row->page_size, NULL));
    json_auto_t *next = json_share(query->cursor);
    json_auto_t *items = NULL;
    if (step->run ? !aws_step_send(&task, step, request, &items, err)
                  : !aws_step_page(&task, step, request, &next, &items, err))
        return false;
    size_t index;
    json_t *item;
    json_array_foreach (items, index, item)
        if ((!row->keep || row->keep(item)) && !add_item(call, query, step, item, ret, err))
            return false;
    *cursor = TAKE(next);
    return true;
}

bool aws_inspect(const struct call *call, const struct object *listed, struct object **ret,
                 struct error *err)
{
    AUTO_TASK task = {0};
    if (!aws_task_open(call, &task, err))
        return false;
    /* Such an id may be made of what only a hook reads. */
    if (task.table->id && !listed->memo)
        return aws_read(call, listed->identity, ret, err);
    aws_task_identify(&task, listed->identity);
    json_auto_t *raw = json_share(listed->memo);
    return (raw || aws_read_raw(&task, &raw, err)) && absorb(&task, raw, ret, err);
}
