#include "policy/problems.h"

#include "base/json.h"
#include "base/text.h"

void problem_add(json_t *problems, const char *path, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(
        problems, json_pack("{s:s, s:s, s:s*}", "path", path, "message", message, "hint", hint));
}

void expect_word(json_t *problems, const char *path, const char *noun, const char *word,
                 const char *const *allowed)
{
    struct suggestion suggestion = {.word = word};
    AUTO_BUFFER choices = {0};
    for (; *allowed; allowed++) {
        if (text_equal(*allowed, word))
            return;
        suggestion_offer(&suggestion, *allowed);
        buffer_printf(&choices, "%s%s", choices.length ? ", " : "", *allowed);
    }
    AUTO_FREE char *hint = suggestion.best ? text_format("did you mean \"%s\"?", suggestion.best)
                                           : text_format("use one of %s", buffer_text(&choices));
    problem_add(problems, path, hint, "unknown %s \"%s\"", noun, word);
}

bool expect_mapping(json_t *problems, const char *path, const json_t *value,
                    const char *const *keys)
{
    if (!json_is_object(value)) {
        problem_add(problems, path, NULL, "%s must be a mapping", *path ? path : "a policy");
        return false;
    }
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        AUTO_BUFFER place = {0};
        buffer_add_text(&place, path);
        path_add_key(&place, key);
        expect_word(problems, buffer_text(&place), "field", key, keys);
    }
    return true;
}
