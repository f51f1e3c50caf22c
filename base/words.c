#include "base/words.h"

#include "base/text.h"

#include <string.h>

bool text_is_one_of(const char *text, const char *words)
{
    size_t length = text ? strlen(text) : 0;
    while (length && words && *words) {
        size_t word_length = strcspn(words, " ");
        if (word_length == length && !memcmp(words, text, length))
            return true;
        words += word_length + (words[word_length] == ' ');
    }
    return false;
}

char *words_nearest(const char *text, const char *words)
{
    AUTO_FREE char *copy = text_copy(words);
    struct suggestion suggestion = {.word = text};
    char *rest = NULL;
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        suggestion_offer(&suggestion, word);
    return suggestion.best ? text_copy(suggestion.best) : NULL;
}

bool words_next(struct words *words)
{
    if (!words->rest)
        return false;
    const char *at = words->rest + strspn(words->rest, " ");
    size_t length = 0;
    for (bool is_quoted = false; *at && (is_quoted || *at != ' '); at++) {
        is_quoted ^= *at == '\'';
        if (length + 1 < sizeof words->word)
            words->word[length++] = *at;
    }
    words->word[length] = '\0';
    words->rest = at;
    return length > 0;
}
