#include "aws/wire/codec.h"
#include "base/json.h"
#include "base/text.h"

#include <errno.h>
#include <float.h>
#include <strings.h>

static enum timestamp_form timestamp_form_of(const struct slot *slot, enum timestamp_form usual)
{
    if (slot->flags & AWS_TIME_ISO8601)
        return TIMESTAMP_ISO8601;
    if (slot->flags & AWS_TIME_RFC822)
        return TIMESTAMP_RFC822;
    return slot->flags & AWS_TIME_UNIX ? TIMESTAMP_UNIX : usual;
}

/* 0.1 rather than 0.10000000000000001, where that loses nothing. */
static char *real_to_text(double number)
{
    AUTO_FREE char *brief = text_format("%.*g", DBL_DIG, number);
    return strtod(brief, NULL) == number ? TAKE(brief)
                                         : text_format("%.*g", DBL_DECIMAL_DIG, number);
}

char *scalar_to_text(const struct slot *slot, const json_t *value, enum timestamp_form usual)
{
    const char *text = json_string_value(value);
    int64_t seconds;
    if (slot->shape->type == AWS_TIMESTAMP && timestamp_parse(text, &seconds))
        return timestamp_format(seconds, timestamp_form_of(slot, usual));
    if (json_is_real(value))
        return real_to_text(json_real_value(value));
    return text ? text_copy(text) : json_canonical(value);
}

static json_t *boolean_from_text(const char *text)
{
    if (strcasecmp(text, "true") == 0)
        return json_true();
    return strcasecmp(text, "false") == 0 ? json_false() : NULL;
}

static json_t *integer_from_text(const char *text)
{
    char *rest;
    errno = 0;
    long long number = strtoll(text, &rest, 10);
    return rest == text || *rest || errno ? NULL : json_integer(number);
}

static json_t *real_from_text(const char *text)
{
    char *rest;
    double number = strtod(text, &rest);
    return rest == text || *rest ? NULL : json_real(number);
}

static json_t *timestamp_from_text(const char *text)
{
    int64_t seconds;
    if (!timestamp_parse(text, &seconds))
        return NULL;
    AUTO_FREE char *normal = timestamp_format(seconds, TIMESTAMP_ISO8601);
    return json_string(normal);
}

json_t *scalar_from_text(const struct slot *slot, const char *text)
{
    switch (slot->shape->type) {
    case AWS_BOOLEAN:
        return boolean_from_text(text);
    case AWS_INTEGER:
        return integer_from_text(text);
    case AWS_DOUBLE:
        return real_from_text(text);
    case AWS_TIMESTAMP:
        return timestamp_from_text(text);
    case AWS_STRING:
    case AWS_BLOB:
        return json_string(text);
    default:
        return NULL;
    }
}
