/* Tells what a parsed call is: a macro, an operator that is lazy, or a function. */
#pragma once
#include "graph/cel/lexer.h"

/* Rewrites the call in place. A function that does not exist is left for the checker. */
bool cel_resolve_call(struct cel_lexer *lexer, struct cel_node *call) MUST_CHECK;
bool cel_is_macro_name(const char *name);
void cel_suggest_macros(struct suggestion *suggestion);
