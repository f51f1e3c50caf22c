/* The Common Expression Language, with the function libraries that kro enables.
 *
 * Values come and go as JSON, and types as OpenAPI schemas. Offsets count bytes from the start of
 * the expression. limits.h bounds the work; going beyond it is ERROR_LIMIT. */
#pragma once
#include "base/error.h"
#include "base/text.h"

/* Never changes once parsed, so threads may share it. */
struct cel_program;

/* Copies `text`, which is what stands between ${ and }. On failure *offset is the place. */
bool cel_parse(const char *text, size_t length, struct cel_program **ret, size_t *offset,
               struct error *err) MUST_CHECK;
void cel_program_free(struct cel_program *program);
DEFINE_CLEANUP(struct cel_program, cel_program_free)

/* Borrowed from the program. */
const char *cel_program_text(const struct cel_program *program);
/* Whether the program calls a function, named as it is written: "omit", "json.marshal". */
bool cel_program_calls(const struct cel_program *program, const char *function);

/* One use of a variable that the expression does not bind itself. */
struct cel_reference {
    const char *name;
    /* The fields and constant indexes that follow it, as json_at() reads them: "status.ids[0]".
     * It ends before the first computed index, and is "" if the variable is used whole. */
    const char *path;
    /* The part of `path` that must exist: what precedes the first ?. or [?], or the part that a
     * has() anywhere in the expression tests. */
    const char *required_path;
    size_t offset;
    bool is_builtin; /* a type's name, such as `string`, unless the scope defines it */
};

/* In order of appearance; borrowed from the program. */
const struct cel_reference *cel_references(const struct cel_program *program, size_t *count);

/* Borrowed until the call that asked for it returns. */
struct cel_variable {
    const json_t *value;  /* may hold placeholders; NULL is unknown; cel_check() ignores it */
    const json_t *schema; /* NULL is any type */
    bool is_provisional;  /* what is missing from the value is unknown rather than absent */
};

struct cel_scope {
    /* Fills a zeroed *ret, or returns false if there is no such variable. NULL is no variables. */
    bool (*find)(void *context, const char *name, struct cel_variable *ret);
    /* Optional: offers each variable's name. Called only to word an error. */
    void (*suggest)(void *context, struct suggestion *suggestion);
    void *context;
    bool encodes_bytes;  /* bytes in the result become base64, as a field of that format has them */
    bool *has_read_mask; /* if not NULL, is set when a secret is read that is only a mask */
};

enum cel_outcome {
    CEL_VALUE,   /* *ret may be a secret, or hold secrets and unknowns; optional.none() is null */
    CEL_UNKNOWN, /* *ret is an unknown whose source is "${the expression}" */
    CEL_OMIT,    /* omit(); inside a list or map it has simply been left out */
    CEL_MISSING, /* read a field, key or index that is not there: ERROR_ABSENT */
    CEL_ERROR,
};

/* Sets *ret, which the caller owns and which may share with the variables, for CEL_VALUE and
 * CEL_UNKNOWN; sets *err, which never shows a secret, for CEL_MISSING and CEL_ERROR. */
enum cel_outcome cel_evaluate(const struct cel_program *program, const struct cel_scope *scope,
                              json_t **ret, struct error *err) MUST_CHECK;

/* The same, and adds the work that it took to *steps. */
enum cel_outcome cel_evaluate_counting(const struct cel_program *program,
                                       const struct cel_scope *scope, size_t *steps, json_t **ret,
                                       struct error *err) MUST_CHECK;

/* Appends each mistake to `errors`, as error_to_json() with an integer `offset`. Returns the
 * result's type as a schema, which the caller owns and which may share with the scope's: {} for any
 * type, which is also what a part with a mistake has. The `items` of a list's schema describe a
 * forEach iterator. An optional has the schema of its content. */
json_t *cel_check(const struct cel_program *program, const struct cel_scope *scope, json_t *errors)
    NEVER_NULL;

/* Whether a result of the type that cel_check() gave may be put where `expected` is wanted. NULL
 * is any type. */
bool cel_is_assignable(const json_t *type, const json_t *expected, struct error *err) MUST_CHECK;
/* As CEL writes it: "string", "list(int)", "dyn". The caller frees it. */
char *cel_type_name(const json_t *type) NEVER_NULL;
