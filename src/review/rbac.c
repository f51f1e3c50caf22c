/* Who gains which verbs on what, in Kubernetes. */
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "review/access_parts.h"
#include "review/wording.h"

#define RBAC "rbac.authorization.k8s.io/"

/* Each as kubectl names it: "deployments.apps", or "secrets/NAME". */
static json_t *resources_of(const json_t *rule)
{
    json_auto_t *groups = values_at(rule, "apiGroups"), *kinds = values_at(rule, "resources");
    json_auto_t *names = values_at(rule, "resourceNames");
    AUTO_FREE char *named = json_strings_join(names, ",");
    json_auto_t *resources = values_at(rule, "nonResourceURLs");
    for (size_t i = 0; i < json_array_size(groups); i++)
        for (size_t j = 0; j < json_array_size(kinds); j++) {
            AUTO_FREE char *group = wording_bare(json_array_get(groups, i));
            AUTO_FREE char *kind = wording_bare(json_array_get(kinds, j));
            json_array_append_new(resources, json_sprintf("%s%s%s%s%s", kind, *group ? "." : "",
                                                          group, *named ? "/" : "", named));
        }
    return json_strings_sorted(resources);
}

static json_t *rules_as_statements(const json_t *fields)
{
    json_auto_t *rules = values_at(fields, "rules");
    json_t *statements = json_array();
    size_t index;
    json_t *rule;
    json_array_foreach (rules, index, rule) {
        json_auto_t *verbs = values_at(rule, "verbs");
        json_array_append_new(statements,
                              json_is_object(rule)
                                  ? json_pack("{so, so}", "Action", json_strings_sorted(verbs),
                                              "Resource", resources_of(rule))
                                  : json_incref(rule));
    }
    return statements;
}

static json_t *subjects_of(const json_t *fields)
{
    json_auto_t *subjects = values_at(fields, "subjects");
    json_t *names = json_array();
    size_t index;
    json_t *subject;
    json_array_foreach (subjects, index, subject) {
        const char *namespace = json_text_at(subject, "namespace");
        json_array_append_new(names,
                              json_is_object(subject)
                                  ? json_sprintf("%s %s%s%s", json_text_at(subject, "kind") ?: "",
                                                 namespace ?: "", namespace ? "/" : "",
                                                 json_text_at(subject, "name") ?: "")
                                  : json_incref(subject));
    }
    return json_pack("{so}", "names", names);
}

static void review_binding(const struct access_review *review)
{
    const char *role = json_text_at(review->after, "roleRef.name") ?: "";
    bool is_same_role = text_equal(role, json_text_at(review->before, "roleRef.name"));
    json_auto_t *old = subjects_of(is_same_role ? review->before : NULL);
    json_auto_t *new = subjects_of(review->after);
    json_auto_t *gained = values_gained(old, new, "names");
    if (json_is_blank(gained))
        return;
    AUTO_FREE char *who = wording_list(gained);
    json_t *entry = access_add(review, "attachment", "gives %s the %s %s", who,
                               json_text_at(review->after, "roleRef.kind") ?: "role", role);
    json_object_set(entry, "who", gained);
    json_array_append_new(json_object_get(entry, "resources"), json_string(role));
    access_flag(entry, "broad",
                text_is_one_of(role, "cluster-admin admin") ||
                    json_strings_have(gained, "Group system:authenticated"));
    access_flag(entry, "public",
                json_strings_have(gained, "Group system:unauthenticated") ||
                    json_strings_have(gained, "User system:anonymous"));
}

void review_rbac(const struct access_review *review)
{
    if (text_is_one_of(review->type, RBAC "RoleBinding " RBAC "ClusterRoleBinding"))
        review_binding(review);
    if (!text_is_one_of(review->type, RBAC "Role " RBAC "ClusterRole"))
        return;
    json_auto_t *old = rules_as_statements(review->before);
    json_auto_t *new = rules_as_statements(review->after);
    review_statements(review, old, new);
}
