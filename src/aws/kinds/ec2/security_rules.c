#include "aws/kinds/ec2/security_rules.h"

#include "aws/kinds/ec2/cidr.h"
#include "base/placeholder.h"

#include <strings.h>

static const char *const PEER_LISTS[] = {"ipRanges", "ipv6Ranges", "prefixListIDs",
                                         "userIDGroupPairs"};

/* As AWS reports it. */
static const char *protocol_name(const char *given)
{
    static const char *const NAMES[][2] = {
        {"-1", "all"}, {"tcp", "6"}, {"udp", "17"}, {"icmp", "1"}, {"icmpv6", "58"}};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcasecmp(given, NAMES[i][0]) == 0 || strcasecmp(given, NAMES[i][1]) == 0)
            return NAMES[i][0];
    return given;
}

static json_t *ports_of(const json_t *rule)
{
    json_t *ports = json_object();
    const char *given = json_text_at(rule, "ipProtocol");
    bool has_ports = !given || text_is_one_of(protocol_name(given), "tcp udp icmp icmpv6");
    bindings_apply(has_ports ? "ipProtocol fromPort toPort" : "ipProtocol", rule, NULL, ports);
    if (given)
        json_put(ports, "ipProtocol", json_string(protocol_name(given)));
    return ports;
}

/* An id says it all, and AWS reports a group's VPC only across a peering. */
static void normalise_group(json_t *pair, const json_t *own_name)
{
    if (!json_at(pair, "vpcPeeringConnectionID"))
        json_put(pair, "vpcID", NULL);
    if (!json_is_blank(json_at(pair, "groupID")))
        json_put(pair, "groupName", NULL);
    else if (json_is_blank(json_at(pair, "groupName")))
        json_put(pair, "groupName", json_share(own_name));
}

static void add_once(json_t *rules, json_t *rule)
{
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (json_same(rule, json_array_get(rules, i)))
            return;
    json_array_append(rules, rule);
}

static void split_peers(const json_t *rule, const char *list, const json_t *own_name, json_t *rules)
{
    const json_t *peers = json_object_get(rule, list);
    if (unknown_source(peers))
        json_array_append(rules, (json_t *)peers);
    for (size_t i = 0; i < json_array_size(peers); i++) {
        json_t *peer = json_deep_copy(json_array_get(peers, i));
        if (text_equal(list, "userIDGroupPairs") && !unknown_source(peer))
            normalise_group(peer, own_name);
        json_auto_t *single = ports_of(rule);
        json_object_set_new(single, list, json_pack("[o]", peer));
        add_once(rules, single);
    }
}

json_t *security_rules_split(const json_t *rules, const json_t *own_name)
{
    if (!json_is_array(rules))
        return json_share(rules);
    json_t *split = json_array();
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = json_array_get(rules, i);
        if (unknown_source(rule))
            json_array_append(split, rule);
        for (size_t j = 0; j < COUNT_OF(PEER_LISTS); j++)
            split_peers(rule, PEER_LISTS[j], own_name, split);
    }
    return split;
}

static void check_blocks(const json_t *peers, const char *member, const char *path,
                         json_t *problems)
{
    for (size_t i = 0; i < json_array_size(peers); i++) {
        AUTO_FREE char *inner = text_format("%s[%zu].%s", path, i, member);
        const char *block = json_text_at(json_array_get(peers, i), member);
        if (block && !cidr_is_block(block))
            aws_problem(problems, inner, "%s must be a CIDR block, such as 10.0.0.0/16", member);
    }
}

void security_rules_check(const json_t *spec, const char *field, json_t *problems)
{
    size_t index;
    json_t *rule;
    json_array_foreach (json_at(spec, field), index, rule) {
        if (unknown_source(rule) || secret_content(rule))
            continue;
        AUTO_FREE char *path = text_format("%s[%zu]", field, index);
        bool has_peer = false;
        for (size_t i = 0; i < COUNT_OF(PEER_LISTS); i++)
            has_peer |= json_object_get(rule, PEER_LISTS[i]) != NULL;
        if (!has_peer || !json_at(rule, "ipProtocol"))
            aws_problem(problems, path,
                        "a rule needs ipProtocol, and one of ipRanges, ipv6Ranges, prefixListIDs "
                        "and userIDGroupPairs");

        AUTO_FREE char *ipv4_path = text_format("%s.ipRanges", path);
        AUTO_FREE char *ipv6_path = text_format("%s.ipv6Ranges", path);
        check_blocks(json_at(rule, "ipRanges"), "cidrIP", ipv4_path, problems);
        check_blocks(json_at(rule, "ipv6Ranges"), "cidrIPv6", ipv6_path, problems);
    }
}

/* The id of the group of that name in the same VPC; *ret is NULL if there is none. */
static bool find_group(struct aws_task *task, const json_t *name, json_t **ret, struct error *err)
{
    if (json_same(name, json_at(task->raw, "groupName"))) {
        *ret = json_share(json_at(task->raw, "groupID"));
        return true;
    }
    json_auto_t *groups = NULL;
    aws_set_variable(task, "peer", json_share(name));
    if (!aws_list(task, "DescribeSecurityGroups",
                  "filters[0].name='vpc-id' filters[0].values[]=$raw.vpcID "
                  "filters[1].name='group-name' filters[1].values[]=$peer",
                  "securityGroups", &groups, err))
        return false;
    *ret = NULL;
    for (size_t i = 0; !*ret && i < json_array_size(groups); i++)
        if (json_same(name, json_at(json_array_get(groups, i), "groupName")))
            *ret = json_share(json_at(json_array_get(groups, i), "groupID"));
    return true;
}

bool security_rules_name_groups(struct aws_task *task, const char *field, struct error *err)
{
    const json_t *wanted = json_at(json_at(task->call->managed, "spec"), field);
    json_auto_t *names = source_value("[].userIDGroupPairs[].groupName", wanted, NULL);
    json_auto_t *pairs =
        source_value("[].userIDGroupPairs[]", json_at(task->observed, field), NULL);
    for (size_t i = 0; json_array_size(pairs) && i < json_array_size(names); i++) {
        json_t *name = json_array_get(names, i);
        json_auto_t *id = NULL;
        if (json_is_string(name) && !find_group(task, name, &id, err))
            return false;
        for (size_t j = 0; id && j < json_array_size(pairs); j++)
            if (json_same(id, json_at(json_array_get(pairs, j), "groupID")))
                json_object_set(json_array_get(pairs, j), "groupName", name);
    }
    return true;
}

/* A copy of the rule that names its group by id, as requests must. */
static bool identify_group(struct aws_task *task, const json_t *rule, json_t **ret,
                           struct error *err)
{
    json_auto_t *copy = json_deep_copy(rule);
    json_t *pair = json_at(copy, "userIDGroupPairs[0]");
    if (pair && json_is_blank(json_at(pair, "groupID"))) {
        json_t *id = NULL;
        if (!find_group(task, json_at(pair, "groupName"), &id, err))
            return false;
        if (!id)
            return error_set(err, ERROR_ABSENT, "its VPC has no security group \"%s\"",
                             json_text_at(pair, "groupName"));
        json_put(pair, "groupID", id);
    }
    json_object_del(pair, "groupName");
    json_object_del(pair, "peeringStatus");
    *ret = TAKE(copy);
    return true;
}

static json_t *peer_of(const json_t *rule)
{
    json_t *peer = NULL;
    for (size_t i = 0; !peer && i < COUNT_OF(PEER_LISTS); i++)
        peer = json_array_get(json_object_get(rule, PEER_LISTS[i]), 0);
    return peer;
}

/* Removes from `held`, and gives, the rule that is `wanted` in all but its description. */
static json_t *take_counterpart(json_t *held, const json_t *wanted)
{
    json_auto_t *bare = json_deep_copy(wanted);
    json_object_del(peer_of(bare), "description");
    for (size_t i = 0; i < json_array_size(held); i++) {
        if (aws_meets(bare, json_array_get(held, i))) {
            json_t *counterpart = json_incref(json_array_get(held, i));
            json_array_remove(held, i);
            return counterpart;
        }
    }
    return NULL;
}

static bool send_rules(struct aws_task *task, const char *verb, const char *direction,
                       const json_t *rules, struct error *err)
{
    json_auto_t *request =
        json_pack("{ss, s[]}", "groupID", aws_variable(task, "id"), "ipPermissions");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = NULL;
        if (!identify_group(task, json_array_get(rules, i), &rule, err))
            return false;
        json_array_append_new(json_at(request, "ipPermissions"), rule);
    }
    AUTO_FREE char *operation = text_format("%s%s", verb, direction);
    return json_is_blank(rules) || aws_send(task, operation, request, NULL, err);
}

/* New rules go in before old ones come out, so that traffic that both allow is never cut. */
bool security_rules_write(struct aws_task *task, const char *field, const char *direction,
                          struct error *err)
{
    if (!aws_changed(task, field))
        return true;
    json_auto_t *surplus = json_deep_copy(json_at(task->observed, field));
    json_auto_t *missing = json_array();
    json_auto_t *reworded = json_array();
    size_t index;
    json_t *rule;
    json_array_foreach (json_at(task->spec, field), index, rule) {
        json_auto_t *held = take_counterpart(surplus, rule);
        if (!held)
            json_array_append(missing, rule);
        else if (!aws_meets(json_at(peer_of(rule), "description"),
                            json_at(peer_of(held), "description")))
            json_array_append(reworded, rule);
    }
    return send_rules(task, "AuthorizeSecurityGroup", direction, missing, err) &&
           send_rules(task, "UpdateSecurityGroupRuleDescriptions", direction, reworded, err) &&
           send_rules(task, "RevokeSecurityGroup", direction, surplus, err);
}
