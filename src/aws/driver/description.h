/* All that is derived from a table. Made on first use, then constant and never freed. */
#pragma once
#include "aws/driver/spelling.h"
#include "aws/driver/table.h"
#include "graph/manifest.h"

#include <string.h>

#define AWS_VERSION "v1alpha1"

/* Loops over rows that end with {0}, where `member` is set in every other row. */
#define FOR_ROWS(row, rows, member)                                                                \
    for (__typeof__((rows) + 0)(row) = (rows); (row) && (row)->member; (row)++)
#define FOR_SETTINGS(row, table)                                                                   \
    for (const struct aws_setting *(row) = (table)->settings; (row) && !aws_setting_is_end(row);   \
         (row)++)

struct aws_description {
    struct kind kind; /* first, so that the engine's pointer leads back here */
    const struct aws_table *table;
    struct spelling spelling;
    const char *tags_path; /* below the spec; NULL for a kind without tags */

    json_t *schema;         /* of a whole manifest */
    json_t *fields_schema;  /* of the spec as it is compared: hidden fields, but no references */
    json_t *setting_fields; /* for each setting, the paths that it writes */
    json_t *plain_fields;   /* spec fields that are members of the main read */
    json_t *plain_status;   /* its other members */
    json_t *identity_names; /* the targets of the table's `identity`, in order */
    json_t *required;       /* paths below the spec */
};

const struct aws_description *aws_describe(const struct aws_table *table) NEVER_NULL;
/* NULL if there is no table for that kind. */
const struct aws_table *aws_table_for(const char *api_version, const char *kind);
const struct aws_table *aws_table_of_manifest(const json_t *manifest);

/* A new object with only those members that the kind takes as adoption-fields. */
json_t *aws_identity_members(const struct aws_description *description, const json_t *object);

/* The table's row for a spec field, or NULL. */
const struct aws_field *aws_field_row(const struct aws_table *table, const char *path);
/* The path of the plain field that a reference fills. The caller frees it. */
char *aws_reference_target(const struct aws_reference *reference) NEVER_NULL;
/* Borrowed. */
const json_t *aws_setting_fields(const struct aws_description *description,
                                 const struct aws_setting *setting);

static inline bool aws_step_exists(const struct aws_step *step)
{
    return step->operation || step->run;
}

static inline bool aws_setting_is_end(const struct aws_setting *setting)
{
    return !aws_step_exists(&setting->put) && !aws_step_exists(&setting->get);
}

static inline bool aws_setting_is_map(const struct aws_setting *setting)
{
    return setting->each && setting->put.sends && strstr(setting->put.sends, "$key");
}

/* Schemas, from schema.c. Each result is the caller's, and NULL if the model lacks the step. */

json_t *aws_request_schema(const struct spelling *spelling, const struct aws_step *step);
json_t *aws_reply_schema(const struct spelling *spelling, const struct aws_step *step);
/* Of the object that the main read gives. */
json_t *aws_raw_schema(const struct aws_description *description);
json_t *aws_fields_schema(const struct aws_description *description);
/* Needs `fields_schema` and `plain_status`. */
json_t *aws_manifest_schema(const struct aws_description *description);
