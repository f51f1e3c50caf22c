/* Types that Cloud Control has only for one target at a time. Each target gets a node. */
#include "base/digest.h"
#include "graph/cloudformation/internal.h"

#include <string.h>

static const struct split {
    const char *type;
    const char *list; /* of its targets */
    const char *part_type;
    const char *target; /* the part's property for one; NULL if that gives all of its properties */
} SPLITS[] = {
    {"AWS::IAM::Policy", "Roles", "AWS::IAM::RolePolicy", "RoleName"},
    {"AWS::IAM::Policy", "Users", "AWS::IAM::UserPolicy", "UserName"},
    {"AWS::IAM::Policy", "Groups", "AWS::IAM::GroupPolicy", "GroupName"},
    {"AWS::SNS::TopicPolicy", "Topics", "AWS::SNS::TopicInlinePolicy", "TopicArn"},
    {"AWS::SQS::QueuePolicy", "Queues", "AWS::SQS::QueueInlinePolicy", "Queue"},
    {"AWS::Route53::RecordSetGroup", "RecordSets", "AWS::Route53::RecordSet", NULL},
};

bool is_split_type(const char *type)
{
    for (size_t i = 0; i < COUNT_OF(SPLITS); i++)
        if (text_equal(SPLITS[i].type, type))
            return true;
    return false;
}

/* By the target and not by its position, so that reordering the list changes nothing. */
static char *part_name(const struct split *split, const json_t *target)
{
    json_auto_t *identity =
        split->target ? json_share(target)
                      : json_pack("[O?O?O?]", json_at(target, "Name"), json_at(target, "Type"),
                                  json_at(target, "SetIdentifier"));
    AUTO_FREE char *cel = value_to_cel(identity);
    if (text_ends_with(cel, ".status.ref"))
        return text_copy_part(cel, strcspn(cel, "."));
    AUTO_FREE char *both = text_format("%s %s", split->list, cel);
    AUTO_FREE char *hash = digest_sha256_hex(both, strlen(both));
    return text_format("%.8s", hash);
}

static json_t *targets_of(struct template_stack *stack, struct written where,
                          const struct split *split, const json_t *properties)
{
    const json_t *list = json_object_get(properties, split->list);
    if (!list || json_is_array(list))
        return json_share(list);
    if (rests_on_unknown(stack, list))
        return split->target ? json_pack("[o]", not_known(stack, split->list)) : NULL;
    complain(stack, written_member(where, split->list), NULL,
             "%s must be a list whose length is known before the apply", split->list);
    return NULL;
}

void convert_split(struct template_stack *stack, const char *id, const char *type,
                   const json_t *properties)
{
    struct written where = written_member(written_entry(stack, "Resources", id), "Properties");
    json_auto_t *common =
        json_is_object(properties) ? json_copy((json_t *)properties) : json_object();
    json_auto_t *targets = json_array();
    for (size_t i = 0; i < COUNT_OF(SPLITS); i++) {
        json_auto_t *list = text_equal(SPLITS[i].type, type)
                                ? targets_of(stack, where, &SPLITS[i], properties)
                                : NULL;
        for (size_t j = 0; j < json_array_size(list); j++)
            json_array_append_new(targets, json_pack("[iO]", (int)i, json_array_get(list, j)));
        if (text_equal(SPLITS[i].type, type))
            json_object_del(common, SPLITS[i].list);
    }
    if (json_is_blank(targets) && !rests_on_unknown(stack, properties))
        complain(stack, where, NULL, "%s names nothing to apply to", id);

    for (size_t i = 0; i < json_array_size(targets); i++) {
        const struct split *split =
            &SPLITS[json_integer_value(json_array_get(json_array_get(targets, i), 0))];
        json_t *target = json_array_get(json_array_get(targets, i), 1);
        json_auto_t *own = json_copy(common);
        if (split->target)
            json_object_set(own, split->target, target);
        else
            json_object_update(own, target);
        AUTO_FREE char *part = json_array_size(targets) > 1 ? part_name(split, target) : NULL;
        take_over_resource(stack, id, false, add_node(stack, id, part, split->part_type, own));
    }
}
