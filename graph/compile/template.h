/* A JSON value whose strings may hold ${...}, as kro reads them. */
#pragma once
#include "base/table.h"
#include "graph/cel/cel.h"
#include "graph/compile/report.h"

struct expression {
    const struct cel_program *program;
    size_t start; /* of "${" in the field's text */
    size_t end;   /* just past "}" */
};

/* A string that holds expressions. */
struct template_field {
    char *path;
    const json_t *source;
    const json_t *expected; /* the schema of its place; may be NULL */
    json_t *type;           /* owned: the schema of its value, once checked */
    struct expression *expressions;
    size_t expression_count;
    bool is_whole;  /* one expression and no other text, so its value may be of any type */
    bool is_faulty; /* some expression could not be parsed, and is left out */
};

/* Start it as {0}. It borrows its value, which may be NULL, and the schema. */
struct template
{
    const json_t *value;
    struct origin origin;
    struct template_field *fields; /* in the order of the document */
    size_t field_count;
    char *unclosed_path; /* of the first text with a "${" that is never closed; may be NULL */
};

/* `value` was written at the reporter's origin. `programs` owns the parsed expressions by their
 * text, so that one that is written many times is parsed once. */
void template_parse(struct template *template, const json_t *value, const json_t *schema,
                    struct table *programs, struct reporter reporter);
/* To kro a "${" that is never closed is plain text. In our own format it is a mistake. */
void template_refuse_unclosed(const struct template *template, struct reporter reporter);
void programs_release(struct table *programs);
void template_release(struct template *template);

bool text_has_expression(const char *text);
bool text_is_one_expression(const char *text);

/* Gives *err the place of byte `offset` in the field's text. */
void field_place_error(const struct template *template, const struct template_field *field,
                       size_t offset, struct error *err);

/* Steps through the variables that a field reads. Start it as {.field = field}. */
struct reference_cursor {
    const struct template_field *field;
    size_t expression;
    size_t index;
};

const struct cel_reference *reference_next(struct reference_cursor *cursor);
/* Of the reference last given, in the field's text. */
size_t reference_offset(const struct reference_cursor *cursor);
bool field_reads(const struct template_field *field, const char *variable);
bool field_calls(const struct template_field *field, const char *function);

/* As cel_evaluate_counting(), and refuses once *steps is beyond LIMIT_STEPS. Text that is partly
 * unknown is an unknown whose source shows the rest. */
enum cel_outcome field_evaluate(const struct template_field *field, const struct cel_scope *scope,
                                size_t *steps, json_t **ret, struct error *err) MUST_CHECK;

struct renderer {
    /* Sets *ret to the field's value, or leaves it NULL to leave the field out. */
    bool (*evaluate)(void *context, const struct template_field *field, json_t **ret,
                     struct error *err);
    void *context;
    bool drops_emptied; /* a mapping or list that has lost all its members is left out too */
};

/* *ret, which the caller owns, shares with the template and may be NULL if all was left out. */
bool template_render(const struct template *template, const struct renderer *renderer, json_t **ret,
                     struct error *err) MUST_CHECK;
/* The value with an unknown in the place of each field. The caller owns it. */
json_t *template_skeleton(const struct template *template);

/* The first expression at or after `from`, without its program. */
bool text_find_expression(const char *text, size_t from, struct expression *ret) MUST_CHECK;
