/* What each type of flag takes as its value. */
#pragma once
#include "base/error.h"
#include "cli/flags.h"

/* `value` is NULL if none was given. A switch has "true" or "false". */
bool flag_check_value(enum flag which, const char *value, struct error *err) MUST_CHECK;
/* `choices` are separated by spaces. */
bool flag_check_choice(enum flag flag, const char *value, const char *choices, struct error *err)
    MUST_CHECK;

/* Of a value that has been checked: a number, or a duration in milliseconds. */
int64_t flag_value_number(enum flag flag, const char *value);
