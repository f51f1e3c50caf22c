#include "cli/word_lists.h"

#include "base/json.h"

#include <string.h>

json_t *words_split(const char *text, const char *separators)
{
    json_t *words = json_array();
    const char *at = text ? text : "";
    for (at += strspn(at, separators); *at; at += strspn(at, separators)) {
        size_t length = strcspn(at, separators);
        json_array_append_new(words, json_stringn(at, length));
        at += length;
    }
    return words;
}

char *words_with_commas(const char *words)
{
    json_auto_t *each = words_split(words, " ");
    return json_strings_join(each, ", ");
}
