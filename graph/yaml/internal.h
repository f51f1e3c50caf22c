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

/* Sets file->text from bytes in any supported encoding. */
bool yaml_decode(struct yaml_file *file, const char *bytes, size_t length, struct error *err)
    MUST_CHECK;

/* Appends the documents and places of file->text to the file, and its faults to `errors`. */
void yaml_read_documents(struct yaml_file *file, json_t *errors);

/* What an unquoted scalar means. The caller owns it; NULL for .inf and .nan, which JSON lacks. */
json_t *yaml_resolve_plain(const char *text, size_t length);

void yaml_index_lines(struct yaml_file *file);
/* The start of a line of the file; NULL if there is none. */
const char *yaml_line(const struct yaml_file *file, int line);

/* Rewords a syntax error if its lines show a common cause. `first_line` is where the construct
 * that could not be read began. */
void yaml_explain(const struct yaml_file *file, int first_line, struct error *err);

/* For JSON that is not YAML (escaped surrogate pairs, objects with no --- between them): the same
 * values as YAML, on the same lines where possible. The caller frees it; NULL if it is not JSON. */
char *yaml_respell_json(const char *text);

/* Appends text as a double-quoted scalar. */
void yaml_write_quoted(struct buffer *out, const char *text, size_t length);
