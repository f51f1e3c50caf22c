/* What is known of AWS manifests offline: spelling, bindings, checks, edges and normal forms. */
#include "aws/driver/aws_driver.h"
#include "aws/driver/description.h"
#include "aws/kinds/ec2/cidr.h"
#include "aws/kinds/ec2/security_rules.h"
#include "aws/kinds/iam/iam.h"
#include "tests/unit/support/check.h"

static json_t *manifest_of(const char *kind, const char *spec)
{
    const struct aws_table *table = aws_table_named(kind);
    return json_pack("{ss, ss, s{ss, ss}, so}", "apiVersion", aws_describe(table)->kind.api_version,
                     "kind", table->kind, "metadata", "name", "it", "namespace", "default", "spec",
                     parse_json(spec));
}

static json_t *ask(void (*question)(void *, const json_t *, json_t *), const char *kind,
                   const char *spec)
{
    json_auto_t *manifest = manifest_of(kind, spec);
    json_t *answer = json_array();
    question(NULL, manifest, answer);
    return answer;
}

static void names_are_spelt_as_ack_spells_them(void **state)
{
    static const char *const CASES[][2] = {
        {"VpcId", "vpcID"},
        {"DBInstanceArn", "dbInstanceARN"},
        {"SubnetIds", "subnetIDs"},
        {"Ipv6CidrBlock", "ipv6CIDRBlock"},
        {"AssignIpv6AddressOnCreation", "assignIPv6AddressOnCreation"},
        {"PropagatingVgws", "propagatingVGWs"},
        {"Identity", "identity"},
        {"HTTPSPort", "httpSPort"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_FREE char *spelt = spelling_of(CASES[i][0]);
        assert_string_equal(spelt, CASES[i][1]);
    }
}

static void bindings_select_and_build(void **state)
{
    json_auto_t *from = parse_json("{'name': 'a', 'rules': [{'to': [1, 2]}, {'to': [3]}, {}]}");
    json_auto_t *variables = parse_json("{'id': 'x', 'extra': {'merged': true}}");
    json_auto_t *made = json_object();
    bindings_apply("name all=rules[].to[] f[].n='v {$id}/{name}' f[].v[]=$id f[1].n=12 "
                   "none=missing text='{missing}' .=$extra empty={}",
                   from, variables, made);
    assert_json(made, "{'name': 'a', 'all': [1, 2, 3], 'merged': true, 'empty': {},"
                      " 'f': [{'n': 'v x/a', 'v': ['x']}, {'n': 12}]}");
}

static unsigned traits_of(const char *kind, const char *path)
{
    const struct field *field = kind_field(&aws_describe(aws_table_named(kind))->kind, path);
    return field ? field->traits : 0;
}

static void traits_follow_from_what_is_written_and_read(void **state)
{
    assert_int_equal(traits_of("iam/Role", "spec.path"), FIELD_FIXED);
    assert_int_equal(traits_of("iam/Role", "spec.description"), 0);
    assert_int_equal(traits_of("iam/Role", "spec.policies"), FIELD_REMOVABLE);
    assert_int_equal(traits_of("s3/Bucket", "spec.tagging.tagSet"), FIELD_MAP);
    assert_true(traits_of("s3/Bucket", "spec.acl") & FIELD_SET_LATER);
    assert_int_equal(traits_of("eks/Cluster", "spec.kubernetesNetworkConfig"), 0);
    assert_int_equal(traits_of("eks/Cluster", "spec.kubernetesNetworkConfig.ipFamily"),
                     FIELD_FIXED);
    assert_int_equal(traits_of("rds/DBInstance", "spec.masterUserPassword"),
                     FIELD_SECRET | FIELD_WRITE_ONLY);
}

static void what_cannot_be_applied_is_named(void **state)
{
    static const char *const CASES[][3] = {
        {"s3/Bucket", "{'abac': {'status': 'Enabled'}}", "spec.abac"},
        {"s3/Bucket", "{'name': 'Not_A_Name'}", "spec.name"},
        {"s3/Bucket", "{'policy': '{oops'}", "spec.policy"},
        {"sqs/Queue", "{'queueName': 'jobs', 'fifoQueue': 'true'}", "spec.queueName"},
        {"sqs/Queue", "{'tags': {'stackctl.dev/holder': 'me'}}", "spec.tags"},
        {"iam/Role", "{}", "spec.assumeRolePolicyDocument"},
        {"ec2/VPC", "{'cidrBlocks': ['10.0.0.0/16', '10.1.0.1/16']}", "spec.cidrBlocks[1]"},
        {"ec2/VPC", "{'cidrBlocks': ['10.0.0.0/16'], 'tags': [{'key': 'a'}, {'key': 'a'}]}",
         "spec.tags"},
        {"ec2/Subnet", "{'cidrBlock': '10.0.0.0/24'}", "spec.vpcID"},
        {"ec2/Subnet", "{'cidrBlock': '10.0.0.0/24', 'vpcID': 'v', 'vpcRef': {'from': {}}}",
         "spec.vpcRef"},
        {"ec2/SecurityGroup",
         "{'description': 'd', 'ingressRules': [{'ipProtocol': '-1', 'userIDGroupPairs': [{}, "
         "{'peeringStatus': 'x'}]}]}",
         "spec.ingressRules[0].userIDGroupPairs[1].peeringStatus"},
        {"ec2/Instance", "{'imageID': 'ami-1', 'maxCount': 2}", "spec.maxCount"},
        {"ec2/Instance", "{'imageID': 'ami-1', 'userData': '#!/bin/sh'}", "spec.userData"},
        {"acm/Certificate", "{}", "spec.domainName"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        json_auto_t *problems = ask(aws_catalog.check, CASES[i][0], CASES[i][1]);
        assert_int_equal(json_array_size(problems), 1);
        assert_string_equal(json_text_at(problems, "[0].path"), CASES[i][2]);
    }
}

static void what_is_only_adopted_needs_no_required_field(void **state)
{
    json_auto_t *manifest = manifest_of("iam/Role", "{'name': 'app'}");
    json_put(manifest, "metadata.annotations[\"services.k8s.aws/adoption-policy\"]",
             json_string("adopt"));
    json_auto_t *problems = json_array();
    aws_catalog.check(NULL, manifest, problems);
    assert_json(problems, "[]");
}

static void names_arns_references_and_secrets_make_edges(void **state)
{
    json_auto_t *aliases = ask(aws_catalog.aliases, "iam/Role", "{'name': 'nodes'}");
    json_auto_t *links = ask(aws_catalog.links, "eks/Nodegroup",
                             "{'nodeRole': 'arn:aws:iam::123456789012:role/eks/nodes',"
                             " 'subnetRefs': [{'from': {'name': 'a', 'namespace': 'net'}}]}");
    assert_json(aliases, "['aws:iam/Role:nodes']");
    assert_json(links,
                "[{'alias': 'aws:iam/Role:nodes', 'path': 'spec.nodeRole'},"
                " {'alias': 'ec2.services.k8s.aws/Subnet/net/a', 'path': 'spec.subnetRefs'}]");

    json_auto_t *secret =
        ask(aws_catalog.links, "rds/DBInstance", "{'masterUserPassword': {'name': 'db'}}");
    assert_json(secret, "[{'alias': '/Secret/default/db', 'path': 'spec.masterUserPassword'}]");
    json_auto_t *late = ask(aws_catalog.links, "ec2/SecurityGroup",
                            "{'egressRules': [{'userIDGroupPairs': [{'groupName': 'b'}]}]}");
    assert_true(json_is_true(json_at(late, "[0].late")));
}

static bool policies_agree(const char *left, const char *right)
{
    json_auto_t *documents = json_pack("[oo]", parse_json(left), parse_json(right));
    AUTO_FREE char *left_text = json_canonical(json_array_get(documents, 0));
    AUTO_FREE char *right_text = json_canonical(json_array_get(documents, 1));
    json_auto_t *texts = json_pack("[ss]", left_text, right_text);
    return iam_policy_is_met(json_array_get(texts, 0), json_array_get(texts, 1));
}

static void policies_compare_by_meaning(void **state)
{
    assert_true(policies_agree("{'Statement': [{'Sid': '', 'Action': ['a']}]}",
                               "{'Statement': {'Action': 'a'}}"));
    assert_true(policies_agree("{'Action': ['a', 'b'], 'If': true}",
                               "{'Action': ['b', 'a'], 'If': 'true'}"));
    assert_true(
        policies_agree("{'AWS': '123456789012'}", "{'AWS': 'arn:aws:iam::123456789012:root'}"));
    assert_false(policies_agree("{'Action': ['a']}", "{'Action': ['a', 'b']}"));
    assert_false(policies_agree("{'Action': 'a'}", "{'Action': 'a', 'Condition': {'Bool': 1}}"));
}

static void rules_are_split_by_peer(void **state)
{
    json_auto_t *name = json_string("own");
    json_auto_t *rules = parse_json(
        "[{'ipProtocol': 'all', 'fromPort': 0, 'toPort': 0, 'userIDGroupPairs': [{}]},"
        " {'ipProtocol': '6', 'toPort': 80, 'ipRanges': [{'cidrIP': 'a'}, {'cidrIP': 'b'}]},"
        " {'ipProtocol': 'TCP', 'toPort': 80, 'ipRanges': [{'cidrIP': 'a'}]}]");
    json_auto_t *split = security_rules_split(rules, name);
    assert_json(split, "[{'ipProtocol': '-1', 'userIDGroupPairs': [{'groupName': 'own'}]},"
                       " {'ipProtocol': 'tcp', 'toPort': 80, 'ipRanges': [{'cidrIP': 'a'}]},"
                       " {'ipProtocol': 'tcp', 'toPort': 80, 'ipRanges': [{'cidrIP': 'b'}]}]");
}

static void blocks_overlap_when_one_holds_the_other(void **state)
{
    assert_true(cidr_blocks_overlap("10.0.0.0/23", "10.0.1.0/24"));
    assert_true(cidr_blocks_overlap("2001:db8:0:1::/64", "2001:db8::/56"));
    assert_false(cidr_blocks_overlap("10.0.0.0/24", "10.0.1.0/24"));
    assert_false(cidr_blocks_overlap("0.0.0.0/0", "::/0"));
    assert_false(cidr_blocks_overlap("10.0.0.0/33", "10.0.0.0/8"));
}

static bool conflict(const char *kind, const char *old_text, const char *new_text)
{
    json_auto_t *old_spec = parse_json(old_text);
    json_auto_t *new_spec = parse_json(new_text);
    return aws_table_named(kind)->conflicts(old_spec, new_spec);
}

static void objects_conflict_only_over_what_both_name(void **state)
{
    json_auto_t *nothing = json_object();
    const struct aws_table *table;
    for (size_t i = 0; (table = aws_table_at(i)); i++)
        if (table->conflicts && table->conflicts(nothing, nothing))
            fail_msg("two of kind %s conflict over nothing", table->kind);

    const char *address = "{'address': '192.0.2.1'}";
    assert_true(conflict("ec2/ElasticIPAddress", address, address));

    const char *first = "{'networkInterfaces': [{'networkInterfaceID': 'eni-1'}]}";
    assert_true(conflict("ec2/Instance", first, first));
    assert_true(conflict("ec2/Instance", "{'attachedInterfaceIDs': ['eni-1']}", first));
    assert_false(conflict("ec2/Instance", "{'attachedInterfaceIDs': ['eni-2']}", first));
    assert_true(conflict("ec2/Instance",
                         "{'networkInterfaces': [{'privateIPAddress': '10.0.0.9'}]}",
                         "{'privateIPAddress': '10.0.0.9'}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_spelt_as_ack_spells_them),
        cmocka_unit_test(bindings_select_and_build),
        cmocka_unit_test(traits_follow_from_what_is_written_and_read),
        cmocka_unit_test(what_cannot_be_applied_is_named),
        cmocka_unit_test(what_is_only_adopted_needs_no_required_field),
        cmocka_unit_test(names_arns_references_and_secrets_make_edges),
        cmocka_unit_test(policies_compare_by_meaning),
        cmocka_unit_test(rules_are_split_by_peer),
        cmocka_unit_test(objects_conflict_only_over_what_both_name),
        cmocka_unit_test(blocks_overlap_when_one_holds_the_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
