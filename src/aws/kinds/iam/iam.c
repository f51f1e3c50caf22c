#include "aws/kinds/iam/iam.h"

#include "net/url.h"

#include <string.h>

enum { ACCOUNT_DIGITS = 12 };

json_t *iam_decode_document(const json_t *encoded)
{
    const char *text = json_string_value(encoded);
    if (!text)
        return NULL;
    /* Encoded text has no brace, and decoding twice would mangle a literal percent sign. */
    AUTO_FREE char *decoded = strchr(text, '{') ? text_copy(text) : url_unescape(text);
    AUTO_FREE char *mended = text_mend_utf8(decoded);
    return json_string(mended);
}

/* AWS stores scalars as text, and an account as the ARN of its root. */
static json_t *normal_scalar(const json_t *value, const char *key)
{
    AUTO_FREE char *written = json_is_string(value) ? NULL : json_canonical(value);
    const char *text = written ? written : json_string_value(value);
    const char *account = strstr(text, ":iam::");
    if (text_equal(key, "AWS") && account &&
        strlen(account) == strlen(":iam::") + ACCOUNT_DIGITS + strlen(":root") &&
        text_ends_with(account, ":root"))
        return json_stringn(account + strlen(":iam::"), ACCOUNT_DIGITS);
    return json_string(text);
}

static json_t *normal_form(const json_t *value, const char *key);

/* Lists are sets, and a list of one is its element. */
static json_t *normal_list(const json_t *list, const char *key)
{
    json_auto_t *set = json_object();
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *element = normal_form(json_array_get(list, i), key);
        AUTO_FREE char *text = json_canonical(element);
        json_object_set_new(set, text, element);
    }
    if (json_object_size(set) == 1)
        return json_incref(json_object_iter_value(json_object_iter(set)));
    return TAKE(set);
}

static json_t *normal_form(const json_t *value, const char *key)
{
    if (json_is_array(value))
        return normal_list(value, key);
    if (text_equal(key, "Principal") && text_equal(json_string_value(value), "*"))
        return json_pack("{ss}", "AWS", "*");
    if (!json_is_object(value))
        return normal_scalar(value, key);

    json_t *object = json_object();
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)value, name, member)
        if (!(text_equal(name, "Sid") && json_is_blank(member)))
            json_object_set_new(object, name, normal_form(member, name));
    return object;
}

static json_t *normal_policy(const json_t *text)
{
    json_auto_t *document =
        json_is_string(text) ? json_loads(json_string_value(text), 0, NULL) : NULL;
    if (!json_is_object(document))
        return json_is_blank(text) ? NULL : json_share(text);
    if (!json_object_get(document, "Version"))
        json_object_set_new(document, "Version", json_string("2008-10-17"));
    return normal_form(document, "");
}

bool iam_policy_is_met(const json_t *want, const json_t *have)
{
    json_auto_t *wanted = normal_policy(want);
    json_auto_t *held = normal_policy(have);
    return json_same(wanted, held);
}

void iam_check_document(const json_t *spec, const char *path, json_t *problems)
{
    const json_t *text = json_at(spec, path);
    if (!json_string_length(text))
        return;
    json_error_t failure;
    json_auto_t *document = json_loads(json_string_value(text), 0, &failure);
    if (!document)
        aws_problem(problems, path, "%s is not JSON: see its line %d, column %d", path,
                    failure.line, failure.column);
    else if (!json_is_object(document))
        aws_problem(problems, path, "%s must be a JSON object", path);
}

void iam_check_path(const json_t *spec, json_t *problems)
{
    const char *path = json_text_at(spec, "path");
    if (path && !(text_starts_with(path, "/") && text_ends_with(path, "/")))
        aws_problem(problems, "path", "path must begin and end with /");
}
