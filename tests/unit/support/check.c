#include "tests/unit/support/check.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

json_t *parse_json(const char *text)
{
    AUTO_FREE char *quoted = text_copy(text);
    for (char *quote = quoted; (quote = strchr(quote, '\''));)
        *quote = '"';

    json_error_t problem;
    json_t *value = json_loads(quoted, JSON_DECODE_ANY, &problem);
    if (!value)
        fail_msg("%s in %s", problem.text, quoted);
    return value;
}

void check_json(const json_t *actual, const char *expected, const char *file, int line)
{
    json_auto_t *wanted = parse_json(expected);
    AUTO_FREE char *actual_text = json_canonical(actual);
    AUTO_FREE char *wanted_text = json_canonical(wanted);
    _assert_string_equal(actual_text, wanted_text, file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}
