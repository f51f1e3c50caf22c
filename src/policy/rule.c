#include "policy/rule.h"

#include "base/json.h"
#include "base/placeholder.h"
#include "graph/manifest.h"
#include "graph/twins.h"
#include "policy/problems.h"

#include <string.h>
#include <strings.h>

static const char *const actions_that_write[] = {
    "create", "adopt", "update", "replace", "move", "delete", "retain", "release", NULL,
};

static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    const struct subject *subject = context;
    if (text_equal(name, "object"))
        ret->value = subject->object;
    else if (text_equal(name, "oldObject"))
        ret->value = subject->old_object ? subject->old_object : json_null();
    else if (text_equal(name, "change"))
        ret->value = subject->change;
    else
        return false;
    return true;
}

static void suggest_variable(void *context, struct suggestion *suggestion)
{
    suggestion_offer(suggestion, "object");
    suggestion_offer(suggestion, "oldObject");
    suggestion_offer(suggestion, "change");
}

/* An empty list would match nothing, and so switch the rule off unnoticed. */
static void check_match_list(const json_t *match, const char *key, const char *match_path,
                             json_t *problems)
{
    const json_t *list = json_object_get(match, key);
    AUTO_FREE char *path = text_format("%s.%s", match_path, key);
    if (list && json_array_size(list) == 0)
        problem_add(problems, path, "leave it out to match all", "%s must be a list of names", key);

    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        AUTO_FREE char *item_path = text_format("%s[%zu]", path, i);
        if (!name)
            problem_add(problems, item_path, NULL, "%s must be a list of names", key);
        else if (text_equal(key, "actions"))
            expect_word(problems, item_path, "action", name, actions_that_write);
    }
}

static void check_match(const json_t *match, const char *rule_path, json_t *problems)
{
    AUTO_FREE char *path = text_format("%s.match", rule_path);
    if (!match ||
        !expect_mapping(problems, path, match, WORDS("kinds", "groups", "actions", "twins")))
        return;
    for (const char *const *keys = WORDS("kinds", "groups", "actions"); *keys; keys++)
        check_match_list(match, *keys, path, problems);
    AUTO_FREE char *twins_path = text_format("%s.twins", path);
    if (json_object_get(match, "twins") && !json_is_boolean(json_object_get(match, "twins")))
        problem_add(problems, twins_path, NULL, "twins must be true or false");
}

static void check_types(const struct cel_program *program, const char *path, json_t *problems)
{
    struct subject anything = {0};
    const struct cel_scope scope = {find_variable, suggest_variable, .context = &anything};
    json_auto_t *errors = json_array();
    json_auto_t *type = cel_check(program, &scope, errors);

    size_t index;
    json_t *error;
    json_array_foreach (errors, index, error)
        problem_add(problems, path, json_text_at(error, "hint"), "%s",
                    json_text_at(error, "message"));

    json_auto_t *boolean = json_pack("{s:s}", "type", "boolean");
    struct error err;
    if (!cel_is_assignable(type, boolean, &err))
        problem_add(problems, path, NULL, "require must be true or false: %s", err.message);
}

static struct cel_program *read_requirement(const json_t *source, const char *rule_path,
                                            json_t *problems)
{
    AUTO_FREE char *path = text_format("%s.require", rule_path);
    const char *text = json_is_false(source) ? "false" : json_string_value(source);
    if (!text) {
        problem_add(problems, path, NULL, "a rule needs `require`: an expression that must hold");
        return NULL;
    }

    struct cel_program *program = NULL;
    size_t offset = 0;
    struct error err;
    if (cel_parse(text, strlen(text), &program, &offset, &err))
        check_types(program, path, problems);
    else if (text_starts_with(text, "${"))
        problem_add(problems, path, "leave out ${ and }", "require is a bare expression");
    else
        problem_add(problems, path, err.hint[0] ? err.hint : NULL, "%s", err.message);
    return program;
}

static const char *read_text(const json_t *source, const char *key, const char *rule_path,
                             json_t *problems)
{
    const json_t *value = json_object_get(source, key);
    if (value && !json_is_string(value)) {
        AUTO_FREE char *path = text_format("%s.%s", rule_path, key);
        problem_add(problems, path, NULL, "%s must be text", key);
    }
    return json_string_value(value);
}

void rule_read(const json_t *source, const char *path, struct rule *ret, json_t *problems)
{
    *ret = (struct rule){.match = json_object_get(source, "match")};
    if (!expect_mapping(problems, path, source,
                        WORDS("match", "require", "message", "enforcement")))
        return;

    check_match(ret->match, path, problems);
    ret->requirement = read_requirement(json_object_get(source, "require"), path, problems);
    ret->message = read_text(source, "message", path, problems);

    const char *enforcement = read_text(source, "enforcement", path, problems);
    AUTO_FREE char *enforcement_path = text_format("%s.enforcement", path);
    if (enforcement)
        expect_word(problems, enforcement_path, "enforcement", enforcement, WORDS("deny", "warn"));
    ret->only_warns = text_equal(enforcement, "warn");
}

void rule_release(struct rule *rule)
{
    if (rule->requirement)
        cel_program_free(rule->requirement);
}

/* A name that is not known yet may turn out to be any. */
static bool is_listed(const json_t *list, const char *name)
{
    if (!list || !name)
        return true;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcasecmp(json_string_value(json_array_get(list, i)), name) == 0)
            return true;
    return false;
}

bool action_is_write(const char *action)
{
    for (const char *const *write = actions_that_write; *write; write++)
        if (text_equal(*write, action))
            return true;
    return false;
}

static bool applies_to(const struct rule *rule, const json_t *change)
{
    const char *action = json_text_at(change, "action");
    const char *api_version = json_text_at(change, "apiVersion");
    AUTO_FREE char *group = api_version ? api_group(api_version) : NULL;

    return action_is_write(action) && is_listed(json_object_get(rule->match, "actions"), action) &&
           is_listed(json_object_get(rule->match, "kinds"), json_text_at(change, "kind")) &&
           is_listed(json_object_get(rule->match, "groups"), group);
}

static enum verdict judge(const struct rule *rule, const struct subject *subject,
                          struct buffer *message)
{
    if (!applies_to(rule, subject->change))
        return VERDICT_ALLOW;

    const struct cel_scope scope = {find_variable, suggest_variable, .context = (void *)subject};
    json_auto_t *value = NULL;
    struct error err;
    enum cel_outcome outcome = cel_evaluate(rule->requirement, &scope, &value, &err);
    const json_t *answer = secret_content(value) ? secret_content(value) : value;
    if (json_is_true(answer))
        return VERDICT_ALLOW;

    if (rule->message)
        buffer_add_text(message, rule->message);
    else
        buffer_printf(message, "requires %s", cel_program_text(rule->requirement));
    if (outcome == CEL_UNKNOWN)
        return VERDICT_PENDING;
    if (json_is_false(answer))
        return rule->only_warns ? VERDICT_WARN : VERDICT_DENY;

    bool has_cause = outcome == CEL_MISSING || outcome == CEL_ERROR;
    buffer_printf(message, " (the rule could not be evaluated: %s)",
                  has_cause ? err.message : "it is neither true nor false");
    return VERDICT_DENY;
}

/* One that names a group of Cloud Control was written with its types in mind. */
static bool covers_twins(const struct rule *rule)
{
    const json_t *groups = json_object_get(rule->match, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (text_ends_with(json_string_value(json_array_get(groups, i)), CC_GROUP_SUFFIX))
            return false;
    return !json_is_false(json_object_get(rule->match, "twins"));
}

/* An object or a change under its twin's name. The twin spells its fields otherwise, so they are
 * not known. */
static json_t *as_twin(const json_t *value, const json_t *twin, const char *const *unknowns)
{
    json_t *copy = json_copy((json_t *)value);
    for (const char *const *name = WORDS("apiVersion", "kind"); copy && *name; name++)
        json_put(copy, *name, json_share(json_object_get(twin, *name)) ?: unknown_new(*name));
    for (; copy && *unknowns; unknowns++)
        json_put(copy, *unknowns, unknown_new(*unknowns));
    return copy;
}

static enum verdict judge_twin(const struct rule *rule, const struct subject *subject,
                               const json_t *twin, struct buffer *message)
{
    json_auto_t *change = as_twin(subject->change, twin, WORDS("fields"));
    json_auto_t *object = as_twin(subject->object, twin, WORDS("spec", "status"));
    json_auto_t *old_object = as_twin(subject->old_object, twin, WORDS("spec", "status"));
    if (json_at(twin, "isPart") && action_is_write(json_text_at(change, "action")))
        json_put(change, "action", json_string("update"));
    enum verdict verdict = judge(rule, &(struct subject){change, object, old_object}, message);
    if (verdict != VERDICT_PENDING || !object || unknown_within(json_at(object, "metadata")))
        return verdict;
    buffer_add_text(message,
                    " (the rule reads fields that a type of Cloud Control spells otherwise; "
                    "give the type a rule of its own, and this one `twins: false` in its match)");
    return rule->only_warns ? VERDICT_WARN : VERDICT_DENY;
}

enum verdict rule_judge(const struct rule *rule, const struct subject *subject,
                        struct buffer *message)
{
    json_auto_t *twin = twin_in_ack(json_text_at(subject->change, "apiVersion"),
                                    json_text_at(subject->change, "kind"));
    enum verdict verdict =
        twin && covers_twins(rule) ? judge_twin(rule, subject, twin, message) : VERDICT_ALLOW;
    return verdict == VERDICT_ALLOW ? judge(rule, subject, message) : verdict;
}
