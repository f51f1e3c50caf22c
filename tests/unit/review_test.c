/* Diffs by meaning, and what counts as wider access, from tables. */
#include "base/buffer.h"
#include "base/json.h"
#include "base/text.h"
#include "review/access.h"
#include "review/diff.h"
#include "tests/unit/support/check.h"

#define ACK(service) service ".services.k8s.aws/v1alpha1"
#define CC(service) service ".aws.stackctl.dev/v1alpha1"
#define RBAC "rbac.authorization.k8s.io/v1"
#define POLICY(statements) "{'spec': {'policy': {'Statement': [" statements "]}}}"
#define ALLOW(members) "{'Effect': 'Allow', " members "}"
#define GET "'Action': 's3:GetObject', "
#define PORTS(from, to, range)                                                                     \
    "{'spec': {'ingressRules': [{'ipProtocol': 'tcp', 'fromPort': " #from ", 'toPort': " #to       \
    ", 'ipRanges': [{'cidrIP': '" range "'}]}]}}"
#define LONG "a-value-that-is-too-long-to-be-shown-beside-another-on-one-line"

static void access_is_reported_only_where_it_widens(void **state)
{
    static const struct {
        const char *api_version, *kind, *before, *after, *expected;
    } cases[] = {
        {ACK("iam"), "Policy", POLICY(ALLOW("'Action': 's3:Get*', 'Resource': 'arn:aws:s3:::a/*'")),
         POLICY(ALLOW("'Action': ['S3:GETOBJECT'], 'Resource': 'arn:aws:s3:::a/b'")), ""},
        {ACK("iam"), "Policy", POLICY(ALLOW(GET "'Resource': 'a'")),
         POLICY(ALLOW(GET "'Resource': ['a', 'b']")), "allows s3:GetObject on b;"},
        {ACK("iam"), "Policy", POLICY(ALLOW("'Action': 's3:?', 'Resource': '*'")),
         POLICY(ALLOW("'Action': 's3:*', 'Resource': '*'")), "broad allows s3:* on *;"},
        {ACK("iam"), "Policy", NULL, POLICY(ALLOW("'NotAction': 'iam:*', 'Resource': '*'")),
         "broad allows every action but iam:* on *;"},
        {ACK("iam"), "Policy",
         POLICY(ALLOW(GET "'Resource': 'a', 'Condition': {'Bool': {'aws:MFA': 'true'}}")),
         POLICY(ALLOW(GET "'Resource': 'a'")), "allows s3:GetObject on a;"},
        {ACK("s3"), "Bucket", POLICY("{'Effect': 'Deny', " GET "'Principal': '*'}"), POLICY(""),
         "no longer denies s3:GetObject to anyone;"},
        {ACK("s3"), "Bucket", POLICY("{'Effect': 'Deny', " GET "'Principal': '*'}"), NULL, ""},
        {CC("s3"), "BucketPolicy", POLICY("{'Effect': 'Deny', " GET "'Principal': '*'}"), NULL,
         "no longer denies s3:GetObject to anyone;"},
        {ACK("s3"), "Bucket", NULL, POLICY(ALLOW(GET "'Principal': {'AWS': '*'}")),
         "public allows s3:GetObject to anyone;"},
        {ACK("sqs"), "Queue", NULL,
         POLICY(ALLOW(GET "'Principal': '*', 'Condition': {'ArnEquals': {'aws:SourceArn': 't'}}")),
         "allows s3:GetObject to anyone if {ArnEquals: {aws:SourceArn: t}};"},
        {ACK("sqs"), "Queue", NULL,
         POLICY(
             ALLOW(GET "'Principal': '*', 'Condition': {'ArnNotEquals': {'aws:SourceArn': 't'}}")),
         "public allows s3:GetObject to anyone if {ArnNotEquals: {aws:SourceArn: t}};"},
        {ACK("kms"), "Key",
         POLICY(ALLOW(GET "'Principal': {'AWS': 'arn:aws:iam::111122223333:root'}")),
         POLICY(ALLOW(GET "'Principal': {'AWS': ['111122223333', '444455556666']}")),
         "allows s3:GetObject to account 444455556666;"},
        {ACK("iam"), "Role", "{'spec': {'permissionsBoundary': 'b'}}",
         "{'spec': {'inlinePolicies': {'a': '${json.marshal(x)}'}}}",
         "gets a policy that cannot be read until it is applied;broad is no longer bounded by b;"},
        {CC("iam"), "Policy",
         "{'spec': {'Roles': ['a'], 'PolicyDocument': {'Statement': " ALLOW(
             GET "'Resource': '*'") "}}}",
         "{'spec': {'Roles': ['a', 'b'], 'PolicyDocument': {'Statement': " ALLOW(
             GET "'Resource': '*'") "}}}",
         "allows s3:GetObject on * to b;"},
        {CC("lambda"), "Permission", NULL,
         "{'spec': {'Action': 'lambda:InvokeFunction', 'Principal': '*', 'FunctionName': 'f'}}",
         "public allows lambda:InvokeFunction on f to anyone;"},
        {ACK("eks"), "AccessEntry", NULL,
         "{'spec': {'principalARN': 'r', 'accessPolicies': [{'policyARN': 'ClusterAdmin'}]}}",
         "broad gives r the policy ClusterAdmin;"},
        {ACK("ec2"), "SecurityGroup", PORTS(0, 1024, "10.0.0.0/8"), PORTS(22, 22, "10.9.0.0/16"),
         ""},
        {ACK("ec2"), "SecurityGroup", PORTS(22, 22, "10.9.0.0/16"), PORTS(22, 23, "10.0.0.0/8"),
         "opens tcp ports 22-23 to 10.0.0.0/8;"},
        {ACK("ec2"), "SecurityGroup", NULL, PORTS(22, 22, "128.0.0.0/1"),
         "public opens tcp port 22 to 128.0.0.0/1;"},
        {CC("ec2"), "SecurityGroupIngress", NULL,
         "{'spec': {'IpProtocol': -1, 'CidrIpv6': '::/0'}}",
         "public broad opens every port to anywhere (::/0);"},
        {ACK("eks"), "Cluster", "{'spec': {'resourcesVPCConfig': {'endpointPublicAccess': false}}}",
         "{'spec': {}}", "public opens tcp port 443 to anywhere (0.0.0.0/0);"},
        {CC("rds"), "DBInstance", "{'spec': {}}", "{'spec': {'PubliclyAccessible': 'true'}}",
         "public gets a public address;"},
        {ACK("elbv2"), "LoadBalancer", NULL, "{'spec': {'scheme': 'internal'}}", ""},
        {ACK("s3"), "Bucket", "{'spec': {}}",
         "{'spec': {'publicAccessBlock': {'blockPublicPolicy': false}}}",
         "broad turns off blockPublicPolicy;"},
        {RBAC, "Role", "{'rules': [{'apiGroups': [''], 'resources': ['pods'], 'verbs': ['get']}]}",
         "{'rules': [{'apiGroups': [''], 'resources': ['pods', 'secrets'], 'verbs': ['get']}]}",
         "allows get on secrets;"},
        {RBAC, "ClusterRoleBinding", NULL,
         "{'roleRef': {'kind': 'ClusterRole', 'name': 'cluster-admin'},"
         " 'subjects': [{'kind': 'User', 'name': 'system:anonymous'}]}",
         "public broad gives User system:anonymous the ClusterRole cluster-admin;"},
        {"v1", "Service", "{'spec': {'ports': [{'port': 80}]}}",
         "{'spec': {'type': 'LoadBalancer', 'ports': [{'port': 80, 'protocol': 'TCP'}]}}",
         "public opens tcp port 80 to anywhere (0.0.0.0/0);"},
        {"v1", "ConfigMap", NULL, POLICY(ALLOW(GET "'Principal': '*'")), ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *before = cases[i].before ? parse_json(cases[i].before) : NULL;
        json_auto_t *after = cases[i].after ? parse_json(cases[i].after) : NULL;
        json_auto_t *access = access_widened(cases[i].api_version, cases[i].kind, before, after);
        AUTO_BUFFER found = {0};
        size_t index;
        json_t *entry;
        json_array_foreach (access, index, entry)
            buffer_printf(
                &found, "%s%s%s;", json_is_true(json_at(entry, "public")) ? "public " : "",
                json_is_true(json_at(entry, "broad")) ? "broad " : "", json_text_at(entry, "text"));
        assert_string_equal(buffer_text(&found), cases[i].expected);
    }
}

static void a_diff_shows_what_changes_and_folds_the_rest(void **state)
{
    static const struct {
        const char *from, *to, *sent;
        bool is_ordered;
        const char *expected;
    } cases[] = {
        {"'a'", "'b'", NULL, false, ""},
        {"['" LONG "', 'a', 'b']", "['c', 'b', '" LONG "']", NULL, false,
         "remove a;add c;fold 2 items unchanged;"},
        {"['" LONG "', 'a', 'b']", "['" LONG "', 'b', 'a']", NULL, true,
         "fold 1 item unchanged;remove a;fold 1 item unchanged;add a;"},
        /* Only the order differs, so that must be the change. */
        {"['a', '" LONG "']", "['" LONG "', 'a']", NULL, false,
         "remove a;fold 1 item unchanged;add a;"},
        {"[{'id': '" LONG "', 'port': 443}, {'id': 'b'}]", "[{'id': '" LONG "'}]", "[{'id': 'b'}]",
         false, "remove {id: b};fold 1 item unchanged;"},
        {"[{'id': '" LONG "', 'at': '" LONG "', 'port': 1}]",
         "[{'id': '" LONG "', 'at': '" LONG "'}]", "[{'port': 1}]", false,
         "change {id: " LONG ", at: " LONG "};remove port: 1;"},
        {"'1\\n2\\n3\\n4\\n5\\n6\\n7\\n'", "'1\\n2\\n3\\n4\\n5\\nsix\\n7\\n'", NULL, false,
         "fold 3 lines unchanged;keep 4;keep 5;remove 6;add six;keep 7;"},
        {"'1\\n2\\n'", "'1\\n2'", NULL, false,
         "fold 2 lines unchanged;remove (the last line's end);"},
        {"{'Statement': [" ALLOW("'Action': 'a'") "," ALLOW("'Action': ['b', 'c']") "]}",
         "{'Statement': [" ALLOW("'Action': ['c', 'b']") "," ALLOW("'Action': ['d']") "]}", NULL,
         false, "remove Allow a;add Allow d;fold 1 statement unchanged;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *from = parse_json(cases[i].from), *to = parse_json(cases[i].to);
        json_auto_t *sent = cases[i].sent ? parse_json(cases[i].sent) : NULL;
        json_auto_t *diff = diff_of(&(struct diff_request){from, to, cases[i].is_ordered, sent});
        AUTO_BUFFER found = {0};
        size_t index;
        json_t *line;
        json_array_foreach (diff, index, line)
            buffer_printf(&found, "%s %s;", json_text_at(line, "op"), json_text_at(line, "text"));
        assert_string_equal(buffer_text(&found), cases[i].expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(access_is_reported_only_where_it_widens),
        cmocka_unit_test(a_diff_shows_what_changes_and_folds_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
