/* Errors as values. Callers branch on the kind, never on the text. */
#pragma once
#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,     /* bad input, or a request that a service rejected */
    ERROR_LIMIT,       /* input beyond a stated limit */
    ERROR_REFUSED,     /* a safety rule or a policy says no */
    ERROR_ABSENT,      /* something that the request names does not exist, perhaps not yet */
    ERROR_EXISTS,      /* the name is taken */
    ERROR_IN_USE,      /* something else still depends on the object */
    ERROR_BUSY,        /* not yet: look again later, and the message says what is awaited */
    ERROR_CONFLICT,    /* changed by someone else since it was read */
    ERROR_DENIED,      /* the service does not allow this caller to do that */
    ERROR_CREDENTIALS, /* missing, broken or rejected credentials or configuration */
    ERROR_UNAVAILABLE, /* unreachable or throttled; the request certainly had no effect */
    ERROR_UNCERTAIN,   /* the request may or may not have had its effect */
    ERROR_LOCKED,      /* another writer has the stack */
    ERROR_STATE,       /* the store cannot be read or written */
    ERROR_TIMEOUT,
    ERROR_CANCELLED,
    ERROR_FAILED, /* anything else */
};

/* A place in an input file, counted from 1. `file` is borrowed; NULL means nowhere. */
struct position {
    const char *file;
    int line;
    int column;
};

/* Lives on the caller's stack and owns nothing. Long texts are cut at a character boundary. */
struct error {
    enum error_kind kind;
    bool is_lag;       /* with ERROR_ABSENT: the service is known to say this of what is only new */
    char code[64];     /* a service's own error code, or empty */
    char message[768]; /* the cause */
    char hint[384];    /* the way on, or empty */
    char file[256];    /* the place, or empty */
    int line;
    int column;
};

/* Each of these yields false, so that it can be returned. They are macros so that the compiler
 * and the analyser can see that. error_set clears the code, the hint and the place. */
#define error_set(...) (error_format(__VA_ARGS__), error_false())
#define error_hint(...) (error_format_hint(__VA_ARGS__), error_false())
/* Puts "context: " before the message. */
#define error_wrap(...) (error_format_context(__VA_ARGS__), error_false())
/* Gives the error a place, unless it has one. */
#define error_at(...) (error_place(__VA_ARGS__), error_false())

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);
void error_format_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_format_context(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_place(struct error *err, struct position where);

static inline bool error_false(void)
{
    return false;
}

const char *error_kind_name(enum error_kind kind);

/* {kind, message, code?, hint?, file?, line?, column?}, owned by the caller. Functions that report
 * many errors append these to an array; they may add `node`, `stack` and `excerpt`. */
json_t *error_to_json(const struct error *err);

/* The way back, for all but the place. */
void error_from_json(struct error *err, const json_t *object);
