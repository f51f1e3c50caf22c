#include "resource/equivalence.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

#define WHITE_SPACE " \t\r\n"

static char *without_padding(const char *text)
{
    text += strspn(text, WHITE_SPACE);
    size_t length = strlen(text);
    if (text_starts_with(text, "arn:") && text_ends_with(text, ":*"))
        length -= 2;
    while (length && strchr(WHITE_SPACE "./", text[length - 1]))
        length--;
    return text_copy_part(text, length);
}

bool text_ends_in_name(const char *text, const char *name)
{
    return *name && strlen(text) > strlen(name) && text_ends_with(text, name) &&
           strchr("/:", text[strlen(text) - strlen(name) - 1]);
}

static bool is_arn_of(const char *arn, const char *name)
{
    /* In a policy, an account's id stands for its root. */
    AUTO_FREE char *root = text_format("%s:root", name);
    return text_starts_with(arn, "arn:") &&
           (text_ends_in_name(arn, name) || text_ends_in_name(arn, root));
}

bool texts_are_equivalent(const char *want, const char *have)
{
    AUTO_FREE char *wanted = without_padding(want);
    AUTO_FREE char *had = without_padding(have);
    return strcasecmp(wanted, had) == 0 || is_arn_of(wanted, had) || is_arn_of(had, wanted);
}
