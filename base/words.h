/* Short fixed lists of words, written as one text with single spaces between them. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>

/* Either may be NULL. */
bool text_is_one_of(const char *text, const char *words);
/* The word that `text` is likeliest to be a slip for, which the caller frees; NULL if none is. */
char *words_nearest(const char *text, const char *words);

enum { WORD_SIZE = 256 };

/* Start it as {.rest = words}, which may be NULL. */
struct words {
    const char *rest;
    char word[WORD_SIZE];
};

/* Single quotes keep spaces within a word. */
bool words_next(struct words *words);
