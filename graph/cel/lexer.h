/* Cuts an expression into tokens. */
#pragma once
#include "graph/cel/syntax.h"

struct cel_token {
    enum { TOKEN_END, TOKEN_SYMBOL, TOKEN_WORD, TOKEN_QUOTED_WORD, TOKEN_LITERAL } kind;
    struct span source;
    /* An int is held in `natural`, as whether it fits hangs on the sign before it. */
    struct cel_value literal;
};

struct cel_lexer {
    struct cel_pool *pool;
    struct span rest;
    struct cel_token token;
    const char *previous_end; /* of the token before this one */
    struct error *err;
    const char *error_place;
};

/* Moves on to the next token. */
bool cel_lexer_advance(struct cel_lexer *lexer) MUST_CHECK;

/* Records a syntax error and yields false. */
#define syntax_error(lexer, place, ...)                                                            \
    ((lexer)->error_place = (place), error_set((lexer)->err, ERROR_INVALID, __VA_ARGS__))
