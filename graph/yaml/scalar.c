/* Unquoted scalars, by the rules of YAML 1.1 as kubectl applies them. */
#include "base/words.h"
#include "graph/yaml/internal.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define DIGITS "0123456789"

static json_t *resolve_integer(const char *text)
{
    const char *digits = text + (*text == '-' || *text == '+');
    const char *prefix = digits[0] == '0' && digits[1] ? strchr("bBoOxX", digits[1]) : NULL;
    int base = digits[0] == '0' ? 8 : 10;
    if (prefix) {
        static const int bases[] = {['b'] = 2, ['o'] = 8, ['x'] = 16};
        base = bases[*prefix | 0x20];
        digits += 2;
    }
    if (!*digits || digits[strspn(digits, DIGITS "abcdefABCDEF")])
        return NULL;

    char *end;
    errno = 0;
    unsigned long long magnitude = strtoull(digits, &end, base);
    if (*end || errno)
        return NULL;
    if (*text == '-' && magnitude <= (unsigned long long)INT64_MAX + 1)
        return json_integer((json_int_t)(0 - magnitude));
    if (magnitude <= INT64_MAX)
        return json_integer((json_int_t)magnitude);
    return json_real(*text == '-' ? -(double)magnitude : (double)magnitude);
}

/* kubectl goes by way of JSON, in which 2.0 is 2. */
static json_t *resolve_real(const char *text)
{
    if (text[strspn(text, DIGITS "+-.eE")])
        return NULL;
    char *end;
    double number = strtod(text, &end);
    if (*end || end == text || !isfinite(number))
        return NULL;
    if (number == floor(number) && fabs(number) < 0x1p63)
        return json_integer((json_int_t)number);
    return json_real(number);
}

static json_t *resolve_number(const char *text)
{
    AUTO_BUFFER bare = {0};
    for (; *text; text++)
        if (*text != '_')
            buffer_add_char(&bare, *text);
    json_t *integer = resolve_integer(buffer_text(&bare));
    return integer ? integer : resolve_real(buffer_text(&bare));
}

json_t *yaml_resolve_plain(const char *text, size_t length)
{
    enum { LONGEST_WORD = 5 };
    if (!length)
        return json_null();
    if (length <= LONGEST_WORD) {
        if (text_is_one_of(text, "~ null Null NULL"))
            return json_null();
        if (text_is_one_of(text, "y Y yes Yes YES true True TRUE on On ON"))
            return json_true();
        if (text_is_one_of(text, "n N no No NO false False FALSE off Off OFF"))
            return json_false();
        if (text_is_one_of(text,
                           ".nan .NaN .NAN .inf .Inf .INF +.inf +.Inf +.INF -.inf -.Inf -.INF"))
            return NULL;
    }
    json_t *number = strchr(DIGITS "+-.", *text) ? resolve_number(text) : NULL;
    return number ? number : json_stringn_nocheck(text, length);
}
