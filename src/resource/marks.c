#include "resource/marks.h"

#include "base/buffer.h"
#include "base/digest.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_READABLE_PART = 240, DISTINGUISHING_DIGITS = 12 };

char *mark_value(const char *text)
{
    AUTO_BUFFER value = {0};
    bool is_lossy = false;
    for (const char *at = text; *at; at++) {
        bool is_allowed = isalnum((unsigned char)*at) || strchr("_.:/-", *at);
        if (is_allowed)
            buffer_add_char(&value, *at);
        else if (*at == '[')
            buffer_add_char(&value, '=');
        else if (*at != ']' || (at[1] && at[1] != '/'))
            is_lossy = true;
    }
    if (is_lossy || value.length > LONGEST_READABLE_PART) {
        AUTO_FREE char *hash = digest_sha256_hex(text, strlen(text));
        buffer_truncate(&value, LONGEST_READABLE_PART);
        buffer_printf(&value, "@%.*s", DISTINGUISHING_DIGITS, hash);
    }
    return buffer_take(&value);
}

const char *object_mark(const struct object *object, const char *name)
{
    return json_string_value(json_object_get(object->marks, name));
}

int64_t object_generation(const struct object *object)
{
    const char *mark = object_mark(object, MARK_GENERATION);
    long long generation = mark ? strtoll(mark, NULL, 10) : 1;
    return generation >= 1 && generation < INT32_MAX ? generation : 1;
}

bool mark_is_of(const char *mark, const char *text)
{
    AUTO_FREE char *value = mark_value(text);
    return text_equal(mark, value);
}
