/* YAML and JSON text to JSON values and back, with scalars read as kubectl reads them. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* Where a value was written, with the places of its members. Opaque; owned by its file. */
struct yaml_place;

struct yaml_document {
    json_t *value;
    const struct yaml_place *place; /* may be NULL */
    /* Its first key is a section of a CloudFormation template. Short tags such as !Ref are then
     * read as their long forms, and a scalar stays text unless JSON would spell it the same. */
    bool is_template;
};

/* Owns everything in it. */
struct yaml_file {
    char *name;
    char *text; /* UTF-8 with \n line ends, whatever was read */
    size_t length;
    struct yaml_document *documents; /* those that are neither empty nor faulty */
    size_t document_count;
    struct yaml_place **places;
    size_t place_count;
    size_t *line_starts; /* of every so many lines */
    size_t line_start_count;
    bool has_template; /* even one that is faulty */
};

/* Appends what is wrong to `errors`, as error_to_json(). Takes UTF-8 and UTF-16, with or without a
 * byte order mark. */
struct yaml_file *yaml_file_read(const char *name, const char *bytes, size_t length, json_t *errors)
    NEVER_NULL;
void yaml_file_free(struct yaml_file *file);
DEFINE_CLEANUP(struct yaml_file, yaml_file_free)

/* The first document of a text, which the caller owns: JSON null if there is none. */
bool yaml_read_value(const char *name, const char *bytes, size_t length, json_t **ret,
                     struct error *err) MUST_CHECK;

/* These accept NULL for a place, and give NULL if there is no such member. */
const struct yaml_place *yaml_place_member(const struct yaml_place *place, const char *key);
const struct yaml_place *yaml_place_element(const struct yaml_place *place, size_t index);

/* For a value that is made from another: a place with no members, where `model` is. The file owns
 * it. */
struct yaml_place *yaml_place_like(struct yaml_file *file, const struct yaml_place *model)
    NEVER_NULL;
void yaml_place_add(struct yaml_place *place, const char *key, const struct yaml_place *member);
/* Adds as `key` the member `model_key` of `model`, if it has that. */
void yaml_place_alias(struct yaml_place *place, const char *key, const struct yaml_place *model,
                      const char *model_key);

enum yaml_part { YAML_AT_VALUE, YAML_AT_KEY };

/* Where the value at `path` below `place` was written, or else its nearest ancestor. A mapping or
 * a list is found at its key. The position borrows the file's name. */
struct position yaml_locate(const struct yaml_file *file, const struct yaml_place *place,
                            const char *path, enum yaml_part part);
/* Where byte `offset` of the string `value` at `path` was written, as nearly as can be told. */
struct position yaml_locate_within(const struct yaml_file *file, const struct yaml_place *place,
                                   const char *path, const char *value, size_t offset);

/* Whether any of the value at `path`, or of its key, was written on this line. */
bool yaml_covers_line(const struct yaml_place *place, const char *path, int line);

/* The line at `where` and, beneath it, a caret under the column. Control characters are replaced.
 * The caller frees it; NULL if there is no such line. */
char *yaml_excerpt(const struct yaml_file *file, struct position where);

/* Appends one document in block style, without "---", that reads back as the same value. */
void yaml_write(struct buffer *out, const json_t *value);
