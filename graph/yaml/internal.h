/* Shared by the files of this folder. */
#pragma once
#include "graph/yaml/yaml.h"

struct yaml_mark {
    int line;
    int column;
};

struct yaml_member {
    char *key; /* owned; NULL in a list */
    struct yaml_mark mark;
    const struct yaml_place *place; /* an alias shares its anchor's */
};

struct yaml_place {
    struct yaml_mark mark;
    int last_line;
    bool is_scalar;
    struct yaml_member *members;
    size_t member_count;
};

#define YAML_ENCODING_HINT "save the file with the UTF-8 encoding"

/* Sets file->text from bytes in any supported encoding. */
bool yaml_decode(struct yaml_file *file, const char *bytes, size_t length, struct error *err)
    MUST_CHECK;

/* Appends the documents and places of file->text to the file, and its faults to `errors`. */
void yaml_read_documents(struct yaml_file *file, json_t *errors);

/* What an unquoted scalar means. The caller owns it; NULL for .inf and .nan, which JSON lacks. */
json_t *yaml_resolve_plain(const char *text, size_t length);

/* The place of the character that follows the first `length` bytes of a text. */
struct yaml_mark yaml_mark_after(const char *text, size_t length);

void yaml_index_lines(struct yaml_file *file);
/* The start of a line of the file; NULL if there is none. */
const char *yaml_line(const struct yaml_file *file, int line);

/* Rewords a syntax error if its lines show a common cause. `first_line` is where the construct
 * that could not be read began. */
void yaml_explain(const struct yaml_file *file, int first_line, struct error *err);

/* If file->text is JSON objects, makes it YAML with the same values, on the same lines where
 * possible. Any other text stays as it is. */
void yaml_respell_json(struct yaml_file *file);

/* template.c */

bool yaml_starts_template(const char *key);
/* The key of a short tag's long form, which the caller frees; NULL if it is none. */
char *yaml_function_of_tag(const char *tag);
/* As yaml_resolve_plain(). */
json_t *yaml_resolve_in_template(const char *text, size_t length) NEVER_NULL;
