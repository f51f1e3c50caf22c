/* Who gains which actions on what, by IAM's policies wherever an object has them. */
#include <fnmatch.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "review/access_parts.h"
#include "review/statement.h"
#include "review/wording.h"

#define POLICY_FIELDS                                                                              \
    "policy policydocument assumerolepolicydocument inlinepolicies resourcepolicy keypolicy "      \
    "repositorypolicytext statement"
/* Of a policy that names its own holders. */
#define HOLDER_FIELDS "spec.Roles spec.Users spec.Groups spec.RoleName spec.UserName spec.GroupName"
#define HAS_HOLDERS "iam/Policy iam/ManagedPolicy iam/RolePolicy iam/UserPolicy iam/GroupPolicy"
/* What these deny holds for objects that outlive them. */
#define OUTLIVED                                                                                   \
    HAS_HOLDERS " s3/BucketPolicy s3express/BucketPolicy sqs/QueueInlinePolicy "                   \
                "sns/TopicInlinePolicy secretsmanager/ResourcePolicy organizations/Policy"
/* By S3's own rule, a fixed value for one of these makes a statement for "*" not public. */
#define NARROWING_KEYS                                                                             \
    "aws:principalorgid aws:principalorgpaths aws:principalaccount aws:principalarn aws:sourceip " \
    "aws:sourcearn aws:sourceaccount aws:sourceowner aws:sourcevpc aws:sourcevpce aws:userid "     \
    "aws:sourceorgid kms:calleraccount s3:dataaccesspointarn s3:dataaccesspointaccount"

/* A statement with more combinations is reported whole, unless it is unchanged. */
enum { MOST_COMBINATIONS = 1 << 20 };

static const char *const PARTS[][2] = {
    {"Principal", "NotPrincipal"}, {"Action", "NotAction"}, {"Resource", "NotResource"}};
enum { WHO, ACTIONS, RESOURCES };

static bool pattern_covers(const char *pattern, const char *text, bool is_any_case)
{
    bool is_literal = strchr(pattern, '[') || (strchr(pattern, '?') && strchr(text, '*'));
    return is_literal
               ? text_equal(pattern, text)
               : fnmatch(pattern, text, FNM_NOESCAPE | (is_any_case ? FNM_CASEFOLD : 0)) == 0;
}

/* What a statement names in one part. An exception, or a part that is left out, names all. */
static json_t *part_of(const json_t *statement, size_t part)
{
    return json_share(json_object_get(statement, PARTS[part][0])) ?: json_pack("[s]", "*");
}

static bool part_covers(const json_t *old, const json_t *new, size_t part, const char *value)
{
    const json_t *excepted = json_object_get(old, PARTS[part][1]);
    const json_t *patterns = json_object_get(old, PARTS[part][0]);
    if (excepted)
        return json_equal(excepted, json_object_get(new, PARTS[part][1]));
    if (!patterns)
        return !json_object_get(new, PARTS[part][0]) && !json_object_get(new, PARTS[part][1]);
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (pattern_covers(json_string_value(json_array_get(patterns, i)), value, part == ACTIONS))
            return true;
    return false;
}

static bool is_covered(const json_t *olds, const json_t *new, const char *const values[3])
{
    size_t index;
    json_t *old;
    json_array_foreach (olds, index, old) {
        const json_t *condition = json_object_get(old, "Condition");
        if (json_same(json_object_get(old, "Effect"), json_object_get(new, "Effect")) &&
            (!condition || json_same(condition, json_object_get(new, "Condition"))) &&
            part_covers(old, new, WHO, values[WHO]) &&
            part_covers(old, new, ACTIONS, values[ACTIONS]) &&
            part_covers(old, new, RESOURCES, values[RESOURCES]))
            return true;
    }
    return false;
}

/* The statement with only what `others` do not say already; NULL if that is nothing. */
static json_t *remainder_of(const json_t *statement, const json_t *others)
{
    size_t size = 0;
    for (size_t i = 0; i < json_array_size(others); i++) {
        if (json_equal(statement, json_array_get(others, i)))
            return NULL;
        for (size_t part = 0; part < COUNT_OF(PARTS); part++)
            size += json_array_size(json_object_get(json_array_get(others, i), PARTS[part][0]));
    }
    json_auto_t *who = part_of(statement, WHO), *actions = part_of(statement, ACTIONS);
    json_auto_t *resources = part_of(statement, RESOURCES);
    size_t count = json_array_size(who) * json_array_size(actions) * json_array_size(resources);
    if (!size || count > MOST_COMBINATIONS / size)
        return json_share(statement);
    json_auto_t *gained = json_pack("[[], [], []]");
    for (size_t i = 0; i < count; i++) {
        const json_t *lists[] = {who, actions, resources};
        const char *values[3];
        for (size_t part = 0, rest = i; part < 3; rest /= json_array_size(lists[part++]))
            values[part] =
                json_string_value(json_array_get(lists[part], rest % json_array_size(lists[part])));
        bool is_new = !is_covered(others, statement, values);
        for (size_t part = 0; is_new && part < 3; part++)
            json_strings_add(json_array_get(gained, part), values[part]);
    }
    if (json_is_blank(json_array_get(gained, ACTIONS)))
        return NULL;
    json_t *remainder = json_copy((json_t *)statement);
    for (size_t part = 0; part < COUNT_OF(PARTS); part++)
        if (json_object_get(statement, PARTS[part][0]))
            json_object_set(remainder, PARTS[part][0], json_array_get(gained, part));
    return remainder;
}

static bool is_narrowed(const json_t *condition)
{
    const char *test, *key;
    json_t *keys, *value;
    json_object_foreach ((json_t *)condition, test, keys)
        json_object_foreach (keys, key, value) {
            AUTO_FREE char *lower = text_copy(key);
            text_make_lower(lower);
            json_auto_t *values = value_as_list(value);
            bool is_lax = strstr(test, "Not") || strstr(test, "IfExists") || strstr(test, "Null") ||
                          strstr(test, "ForAllValues") || json_strings_have(values, "*") ||
                          json_strings_have(values, "0.0.0.0/0") ||
                          json_strings_have(values, "::/0");
            if (!is_lax && text_is_one_of(lower, NARROWING_KEYS))
                return true;
        }
    return false;
}

/* Every action of a service, or one by which its holder can get more. */
static bool is_broad(const json_t *actions)
{
    static const char *const escalating[] = {"iam:PassRole",
                                             "iam:AttachRolePolicy",
                                             "iam:PutRolePolicy",
                                             "iam:AttachUserPolicy",
                                             "iam:UpdateAssumeRolePolicy",
                                             "iam:PutUserPolicy",
                                             "iam:CreateAccessKey",
                                             "iam:CreatePolicyVersion",
                                             "escalate",
                                             "bind",
                                             "impersonate"};
    for (size_t i = 0; i < json_array_size(actions); i++) {
        const char *action = json_string_value(json_array_get(actions, i));
        for (size_t j = 0; j < COUNT_OF(escalating); j++)
            if (pattern_covers(action, escalating[j], true))
                return true;
        if (text_ends_with(action, ":*"))
            return true;
    }
    return false;
}

static bool only_assumes(const json_t *statement)
{
    const json_t *actions = json_object_get(statement, "Action");
    for (size_t i = 0; i < json_array_size(actions); i++)
        if (!text_starts_with(json_string_value(json_array_get(actions, i)), "sts:"))
            return false;
    return actions && !json_object_get(statement, "Resource") &&
           (json_object_get(statement, "Principal") || json_object_get(statement, "NotPrincipal"));
}

static void add_grant(const struct access_review *review, const json_t *statement)
{
    bool is_denial = text_equal(json_text_at(statement, "Effect"), "Deny");
    bool is_trust = !is_denial && only_assumes(statement);
    json_auto_t *worded = json_copy((json_t *)statement);
    for (struct words dropped = {.rest = is_trust ? "Sid Effect Action" : "Sid Effect"};
         words_next(&dropped);)
        json_object_del(worded, dropped.word);
    AUTO_FREE char *sentence = statement_sentence(worded);
    json_t *entry =
        is_trust    ? access_add(review, "trust", "can be assumed by %s", sentence + strlen("to "))
        : is_denial ? access_add(review, "lifted", "no longer denies %s", sentence)
                    : access_add(review, "permission", "allows %s", sentence);
    static const char *const members[] = {"who", "actions", "resources"};
    for (size_t part = 0; part < COUNT_OF(PARTS); part++)
        if (json_object_get(statement, PARTS[part][0]) ||
            json_object_get(statement, PARTS[part][1]))
            json_object_set_new(entry, members[part], part_of(statement, part));
    /* Only those who can reach a VPC's endpoint can use it. */
    bool is_for_anyone = !is_denial && json_strings_have(json_object_get(entry, "who"), "*") &&
                         !text_equal(review->type, "ec2/VPCEndpoint");
    access_flag(entry, "public",
                is_for_anyone && !is_narrowed(json_object_get(statement, "Condition")));
    access_flag(entry, "broad", is_broad(json_object_get(entry, "actions")));
}

static void add_remainders(const struct access_review *review, const json_t *statements,
                           const json_t *others, bool of_denials)
{
    size_t index;
    json_t *statement;
    json_array_foreach (statements, index, statement) {
        if (text_equal(json_text_at(statement, "Effect"), "Deny") != of_denials)
            continue;
        json_auto_t *remainder = json_is_object(statement) ? remainder_of(statement, others) : NULL;
        if (remainder)
            add_grant(review, remainder);
        else if (text_is_opaque(json_string_value(statement)) &&
                 !json_strings_have(others, json_string_value(statement)))
            access_add_unknown(review, "a policy", statement);
    }
}

void review_statements(const struct access_review *review, const json_t *old, const json_t *new)
{
    add_remainders(review, new, old, false);
    if (review->after || text_is_one_of(review->type, OUTLIVED))
        add_remainders(review, old, new, true);
}

/* A policy that cannot be read is appended as the text that stands for it. */
static void collect_statements(const json_t *value, bool is_policy_field, json_t *statements)
{
    const char *text = json_string_value(value);
    json_auto_t *document =
        text && strstr(text, "Statement") ? value_as_document(value) : json_share(value);
    if (document_is_policy(document)) {
        json_auto_t *own = policy_statements(document);
        json_array_extend(statements, own);
        return;
    }
    if (is_policy_field && text_is_opaque(text))
        json_array_append(statements, document);
    for (size_t i = 0; i < json_array_size(value); i++)
        collect_statements(json_array_get(value, i), false, statements);
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member) {
        AUTO_FREE char *lower = text_copy(name);
        text_make_lower(lower);
        collect_statements(member, is_policy_field || text_is_one_of(lower, POLICY_FIELDS),
                           statements);
    }
}

static json_t *statements_of(const struct access_review *review, const json_t *fields)
{
    const json_t *spec = json_object_get(fields, "spec");
    json_t *statements = json_array();
    collect_statements(spec, json_is_string(spec), statements);
    json_auto_t *holders =
        text_is_one_of(review->type, HAS_HOLDERS) ? values_at(fields, HOLDER_FIELDS) : NULL;
    for (size_t i = 0; json_array_size(holders) && i < json_array_size(statements); i++)
        json_object_set_new(json_array_get(statements, i), "Principal",
                            json_strings_sorted(holders));
    if (!spec || !text_equal(review->type, "lambda/Permission"))
        return statements;
    json_auto_t *source = json_pack("{sO*, sO*, sO*}", "aws:SourceArn", json_at(spec, "SourceArn"),
                                    "aws:SourceAccount", json_at(spec, "SourceAccount"),
                                    "aws:PrincipalOrgID", json_at(spec, "PrincipalOrgID"));
    json_auto_t *policy =
        json_pack("{s{sO*, sO*, sO*, so*}}", "Statement", "Principal", json_at(spec, "Principal"),
                  "Action", json_at(spec, "Action"), "Resource", json_at(spec, "FunctionName"),
                  "Condition", json_is_blank(source) ? NULL : json_pack("{sO}", "Equals", source));
    collect_statements(policy, true, statements);
    return statements;
}

static const struct attachment {
    const char *types;
    const char *paths;
    const char *wording;
    const char *who; /* paths; NULL for the object itself */
} ATTACHMENTS[] = {
    {"iam/Role iam/User iam/Group", "spec.policies spec.ManagedPolicyArns", "the policy", NULL},
    {"iam/User", "spec.Groups", "the rights of the group", NULL},
    {"iam/UserToGroupAddition", "spec.Users", "a new member:", NULL},
    {"sso/PermissionSet", "spec.ManagedPolicies", "the policy", NULL},
    {"eks/AccessEntry", "spec.accessPolicies.policyARN", "the policy", "spec.principalARN"},
    {"eks/AccessEntry", "spec.kubernetesGroups", "the rights of the group", "spec.principalARN"},
    {"eks/PodIdentityAssociation", "spec.roleARN", "the role", "spec.serviceAccount"},
};

static void review_attachment(const struct access_review *review, const struct attachment *row)
{
    json_auto_t *gained = values_gained(review->before, review->after, row->paths);
    AUTO_FREE char *who = text_at(review->after, row->who);
    for (size_t i = 0; i < json_array_size(gained); i++) {
        const char *name = json_string_value(json_array_get(gained, i));
        if (!name)
            continue;
        json_t *entry =
            who ? access_add(review, "attachment", "gives %s %s %s", who, row->wording, name)
                : access_add(review, "attachment", "gets %s %s", row->wording, name);
        json_array_append_new(json_object_get(entry, "who"), json_string(who));
        json_array_append_new(json_object_get(entry, "resources"), json_string(name));
        access_flag(entry, "broad",
                    strstr(name, "Admin") || strstr(name, "FullAccess") ||
                        strstr(name, "PowerUser") || text_equal(name, "system:masters"));
    }
}

void review_iam(const struct access_review *review)
{
    json_auto_t *old = statements_of(review, review->before);
    json_auto_t *new = statements_of(review, review->after);
    review_statements(review, old, new);
    for (size_t i = 0; i < COUNT_OF(ATTACHMENTS); i++)
        if (text_is_one_of(review->type, ATTACHMENTS[i].types))
            review_attachment(review, &ATTACHMENTS[i]);
    json_auto_t *lifted = values_gained(review->after, review->before, "spec.permissionsBoundary");
    const char *boundary = json_text_at(lifted, "[0]");
    if (review->after && boundary && *boundary)
        access_flag(access_add(review, "lifted", "is no longer bounded by %s", boundary), "broad",
                    true);
}
