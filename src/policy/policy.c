#include "policy/policy.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "policy/problems.h"
#include "policy/rule.h"

struct policy {
    json_t *document;
    const char *name;
    struct rule *rules;
    size_t rule_count;
    char *mistake; /* the first, or NULL if it has none */
};

struct policy_set {
    struct reviewer reviewer;
    struct policy *policies;
    size_t count;
};

static void add_finding(json_t *findings, const struct policy *policy, enum verdict verdict,
                        const char *message)
{
    static const char *const results[] = {
        [VERDICT_PENDING] = "pending",
        [VERDICT_WARN] = "warn",
        [VERDICT_DENY] = "deny",
    };
    if (verdict == VERDICT_ALLOW)
        return;
    AUTO_FREE char *valid = text_mend_utf8(message);
    json_array_append_new(findings, json_pack("{s:s, s:s, s:s}", "policy", policy->name, "message",
                                              valid, "result", results[verdict]));
}

static void review_by_policy(const struct policy *policy, const struct subject *subject,
                             json_t *findings)
{
    if (policy->mistake) {
        if (action_is_write(json_text_at(subject->change, "action")))
            add_finding(findings, policy, VERDICT_DENY, policy->mistake);
        return;
    }
    for (size_t i = 0; i < policy->rule_count; i++) {
        AUTO_BUFFER message = {0};
        enum verdict verdict = rule_judge(&policy->rules[i], subject, &message);
        add_finding(findings, policy, verdict, buffer_text(&message));
    }
}

/* A report spells a value that is not known as its source, which a rule must not take for text. */
static json_t *with_unknowns_restored(const json_t *change)
{
    json_t *restored = json_deep_copy(change);
    size_t index;
    json_t *field;
    json_array_foreach (json_object_get(restored, "fields"), index, field)
        if (json_is_true(json_object_get(field, "unknown")))
            json_object_set_new(field, "to", unknown_new("a field's new value"));
    return restored;
}

static void review(const struct reviewer *reviewer, const json_t *change, const json_t *object,
                   const json_t *old_object, json_t *findings)
{
    const struct policy_set *set = (const struct policy_set *)reviewer;
    json_auto_t *restored = with_unknowns_restored(change);
    const struct subject subject = {restored, object, old_object};
    for (size_t i = 0; i < set->count; i++)
        review_by_policy(&set->policies[i], &subject, findings);
}

struct policy_set *policy_set_new(void)
{
    struct policy_set *set = NEW(struct policy_set);
    set->reviewer.review = review;
    return set;
}

static void policy_release(struct policy *policy)
{
    for (size_t i = 0; i < policy->rule_count; i++)
        rule_release(&policy->rules[i]);
    free(policy->rules);
    free(policy->mistake);
    json_decref(policy->document);
}

void policy_set_free(struct policy_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->count; i++)
        policy_release(&set->policies[i]);
    free(set->policies);
    free(set);
}

static void read_policy(struct policy *policy, json_t *problems)
{
    const json_t *document = policy->document;
    if (!text_equal(json_text_at(document, "kind"), POLICY_KIND) ||
        !text_equal(json_text_at(document, "apiVersion"), POLICY_API_VERSION)) {
        problem_add(problems, "kind", NULL, "this is not a %s of %s", POLICY_KIND,
                    POLICY_API_VERSION);
        return;
    }
    expect_mapping(problems, "", document,
                   WORDS("apiVersion", "kind", "metadata", "spec", "status"));
    if (!json_text_at(document, "metadata.name"))
        problem_add(problems, "metadata.name", NULL, "a policy needs metadata.name");
    if (!expect_mapping(problems, "spec", json_object_get(document, "spec"), WORDS("rules")))
        return;

    const json_t *rules = json_at(document, "spec.rules");
    if (!json_is_array(rules))
        problem_add(problems, "spec.rules", NULL, "spec.rules must be a list");
    for (size_t i = 0; i < json_array_size(rules); i++) {
        AUTO_FREE char *path = text_format("spec.rules[%zu]", i);
        rule_read(json_array_get(rules, i), path, APPEND(policy->rules, policy->rule_count),
                  problems);
    }
}

bool policy_set_add(struct policy_set *set, const json_t *document, json_t *problems)
{
    struct policy *policy = APPEND(set->policies, set->count);
    const char *name = json_text_at(document, "metadata.name");
    set->reviewer.has_rules = true;
    policy->document = json_share(document);
    policy->name = name ? name : "(unnamed)";

    size_t known = json_array_size(problems);
    read_policy(policy, problems);
    const json_t *first = json_array_get(problems, known);
    if (first)
        policy->mistake = text_format("the policy is invalid at %s: %s",
                                      json_text_at(first, "path"), json_text_at(first, "message"));
    return !first;
}

const struct reviewer *policy_set_reviewer(const struct policy_set *set)
{
    return &set->reviewer;
}
