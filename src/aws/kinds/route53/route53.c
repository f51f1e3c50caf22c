#include "aws/kinds/route53/route53.h"

#include <ctype.h>
#include <string.h>

json_t *route53_name(const char *name)
{
    static const char WILDCARD[] = "\\052";
    if (!name)
        return NULL;
    AUTO_BUFFER normal = {0};
    for (const char *at = name; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (text_starts_with(at, WILDCARD)) {
            buffer_add_char(&normal, '*');
            at += strlen(WILDCARD) - 1;
        } else if (isalnum(byte) || strchr("-_.*\\", byte)) {
            buffer_add_char(&normal, (char)tolower(byte));
        } else {
            buffer_printf(&normal, "\\%03o", byte);
        }
    }
    if (!text_ends_with(name, "."))
        buffer_add_char(&normal, '.');
    return json_string(buffer_text(&normal));
}

const char *route53_bare_id(const char *id)
{
    static const char PREFIX[] = "/hostedzone/";
    return text_starts_with(id, PREFIX) ? id + strlen(PREFIX) : id;
}

bool route53_normalise_name(struct aws_task *task, const char *name, json_t **ret,
                            struct error *err)
{
    *ret = route53_name(name);
    return true;
}

bool route53_normalise_id(struct aws_task *task, const char *id, json_t **ret, struct error *err)
{
    *ret = json_string(route53_bare_id(id));
    return true;
}
