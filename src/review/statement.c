#include "review/statement.h"

#include <string.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "review/wording.h"

bool document_is_policy(const json_t *document)
{
    return json_object_get(document, "Statement");
}

/* AWS stores an account as the ARN of its root. */
static void add_principal(json_t *principals, const char *text)
{
    char account[13];
    int end = 0;
    bool is_root =
        sscanf(text, "arn:%*[^:]:iam::%12[0-9]:root%n", account, &end) == 1 && end && !text[end];
    json_strings_add(principals, is_root ? account : text);
}

/* A principal's type shows in its name, so one list will do. */
static void add_texts(json_t *texts, const json_t *value, bool are_principals)
{
    const char *type;
    json_t *member;
    json_object_foreach ((json_t *)value, type, member)
        add_texts(texts, member, are_principals);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_texts(texts, json_array_get(value, i), are_principals);
    if (json_is_object(value) || json_is_array(value))
        return;
    AUTO_FREE char *text = wording_bare(value);
    if (are_principals)
        add_principal(texts, text);
    else
        json_array_append_new(texts, json_string(text));
}

static json_t *normal_statement(const json_t *given)
{
    if (!json_is_object(given))
        return json_share(given);
    json_t *statement = json_object();
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)given, key, member) {
        bool are_principals = text_ends_with(key, "Principal");
        if (are_principals || text_is_one_of(key, "Action NotAction Resource NotResource")) {
            json_object_set_new(statement, key, json_array());
            add_texts(json_object_get(statement, key), member, are_principals);
        } else if (!json_is_blank(member)) {
            json_object_set(statement, key, member);
        }
    }
    return statement;
}

json_t *policy_statements(const json_t *document)
{
    json_auto_t *given = value_as_list(json_object_get(document, "Statement"));
    json_t *statements = json_array();
    for (size_t i = 0; i < json_array_size(given); i++)
        json_array_append_new(statements, normal_statement(json_array_get(given, i)));
    return statements;
}

char *principals_wording(const json_t *principals)
{
    json_auto_t *words = json_array();
    for (size_t i = 0; i < json_array_size(principals); i++) {
        const char *text = json_string_value(json_array_get(principals, i));
        bool is_account = strlen(text) == 12 && strspn(text, "0123456789") == 12;
        json_array_append_new(words, text_equal(text, "*") ? json_string("anyone")
                                     : is_account          ? json_sprintf("account %s", text)
                                                           : json_string(text));
    }
    return wording_list(words);
}

char *statement_sentence(const json_t *statement)
{
    static const char *const parts[][2] = {
        {"Effect", ""},
        {"Action", ""},
        {"NotAction", "every action but "},
        {"Resource", "on "},
        {"NotResource", "on everything but "},
        {"Principal", "to "},
        {"NotPrincipal", "to anyone but "},
        {"Condition", "if "},
    };
    if (!json_is_object(statement))
        return wording_flow(statement);
    json_auto_t *rest = json_copy((json_t *)statement);
    AUTO_BUFFER out = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const json_t *value = json_object_get(statement, parts[i][0]);
        if (!value)
            continue;
        AUTO_FREE char *text = text_ends_with(parts[i][0], "Principal") ? principals_wording(value)
                               : json_is_array(value)                   ? wording_list(value)
                                                                        : wording_flow(value);
        buffer_printf(&out, "%s%s%s", out.length ? " " : "", parts[i][1], text);
        json_object_del(rest, parts[i][0]);
    }
    AUTO_FREE char *others = json_object_size(rest) ? wording_flow(rest) : NULL;
    if (others)
        buffer_printf(&out, "%s%s", out.length ? " " : "", others);
    return buffer_take(&out);
}
