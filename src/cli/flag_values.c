#include "cli/flag_values.h"

#include "base/duration.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/word_lists.h"

#include <ctype.h>
#include <string.h>

enum { LARGEST_NUMBER = 1024 };

/* 0 unless the text is a whole number in range. */
static int64_t parse_number(const char *text)
{
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && number <= LARGEST_NUMBER ? number : 0;
}

static bool is_utf8(const char *text)
{
    json_auto_t *string = json_string(text);
    return string != NULL;
}

bool flag_check_choice(enum flag flag, const char *value, const char *choices, struct error *err)
{
    if (text_is_one_of(value, choices))
        return true;
    AUTO_FREE char *listed = words_with_commas(choices);
    return error_set(err, ERROR_INVALID, "--%s is one of %s here, not \"%s\"", flags[flag].name,
                     listed, value);
}

bool flag_check_value(enum flag which, const char *value, struct error *err)
{
    const struct flag_description *flag = &flags[which];
    if (flag->type == TYPE_SWITCH)
        return text_equal(value, "true") || text_equal(value, "false") ||
               error_set(err, ERROR_INVALID, "--%s takes no value", flag->name);
    if (!value || !*value)
        return error_set(err, ERROR_INVALID, "--%s needs a value: %s", flag->name,
                         flag->value_name);
    if (flag->type != TYPE_PATH && !is_utf8(value))
        return error_set(err, ERROR_INVALID, "the value of --%s is not UTF-8", flag->name);
    if (flag->type == TYPE_SETTING && (value[0] == '=' || !strchr(value, '=')))
        return error_set(err, ERROR_INVALID, "--%s takes %s", flag->name, flag->value_name);
    if (flag->type == TYPE_NUMBER && !parse_number(value))
        return error_set(err, ERROR_INVALID, "--%s takes a number from 1 to %d, not \"%s\"",
                         flag->name, LARGEST_NUMBER, value);
    if (flag->type == TYPE_DURATION && !duration_parse_ms(value))
        return error_set(err, ERROR_INVALID,
                         "--%s takes a duration such as 500ms, 90s or 1h30m, not \"%s\"",
                         flag->name, value);
    return !flag->choices || flag_check_choice(which, value, flag->choices, err);
}

int64_t flag_value_number(enum flag flag, const char *value)
{
    return flags[flag].type == TYPE_DURATION ? duration_parse_ms(value) : parse_number(value);
}
