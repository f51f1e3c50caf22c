/* What can be told of a manifest offline, beyond its schema. */
#include "aws/driver/operations.h"
#include "base/placeholder.h"
#include "base/utf8.h"

enum {
    MARK_COUNT = 6,
    TAG_LIMIT = 50 - MARK_COUNT,
    TAG_KEY_LIMIT = 128,
    TAG_VALUE_LIMIT = 256,
};

void aws_problem(json_t *problems, const char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *mended = text_mend_utf8(message);
    json_array_append_new(problems,
                          json_pack("{ss+, ss}", "path", "spec.", path, "message", mended));
}

struct inspection {
    const struct aws_table *table;
    const void *row;
    json_t *problems;
};

static bool is_set(const json_t *parent, const char *name)
{
    const json_t *value = json_object_get(parent, name);
    return value && !json_is_null(value);
}

static bool check_refusal(json_t *parent, const char *name, const char *where, void *context)
{
    const struct inspection *inspection = context;
    const struct aws_field *row = inspection->row;
    AUTO_FREE char *path = text_format("%s%s", where, name);
    if (is_set(parent, name))
        aws_problem(inspection->problems, path, "%s is not supported: %s", name, row->refusal);
    return true;
}

static bool check_reference(json_t *parent, const char *name, const char *where, void *context)
{
    const struct inspection *inspection = context;
    const struct aws_reference *row = inspection->row;
    AUTO_FREE char *path = text_format("%s%s", where, name);
    if (!json_is_blank(json_object_get(parent, name)) &&
        !json_is_blank(json_object_get(parent, row->fills)))
        aws_problem(inspection->problems, path, "give %s or %s, not both", row->fills, name);
    return true;
}

static bool check_required(json_t *parent, const char *name, const char *where, void *context)
{
    const struct inspection *inspection = context;
    const char *other_way = NULL;
    FOR_ROWS (row, inspection->table->references, fills) {
        AUTO_FREE char *target = aws_reference_target(row);
        if (row->path && text_equal(target, inspection->row))
            other_way = row->path + strlen(target) - strlen(name);
    }
    AUTO_FREE char *path = text_format("%s%s", where, name);
    if (!is_set(parent, name) && !(other_way && is_set(parent, other_way)))
        aws_problem(inspection->problems, path, "%s%s%s is required", name, other_way ? " or " : "",
                    other_way ? other_way : "");
    return true;
}

static size_t count_characters(const json_t *text)
{
    return utf8_count(json_string_value(text), json_string_length(text));
}

static void check_tags(const json_t *spec, const char *path, json_t *problems)
{
    const json_t *given = json_at(spec, path);
    json_auto_t *tags = aws_pairs_to_map(given);
    if (unknown_source(tags) || secret_content(tags))
        return;
    if (json_array_size(given) > json_object_size(tags) && !secret_within(given))
        aws_problem(problems, path, "every tag needs a key of its own");
    if (json_object_size(tags) > TAG_LIMIT)
        aws_problem(problems, path, "at most %d tags fit beside stackctl's own", TAG_LIMIT);

    const char *key;
    json_t *value;
    json_object_foreach (tags, key, value) {
        if (text_starts_with(key, ANNOTATION_PREFIX) || text_starts_with(key, "aws:"))
            aws_problem(problems, path, "the tag \"%s\" has a reserved prefix", key);
        if (utf8_count(key, strlen(key)) > TAG_KEY_LIMIT ||
            count_characters(value) > TAG_VALUE_LIMIT)
            aws_problem(problems, path, "a tag's key may have %d characters, and its value %d",
                        TAG_KEY_LIMIT, TAG_VALUE_LIMIT);
    }
}

static bool is_never_created(const json_t *manifest)
{
    AUTO_LIFECYCLE lifecycle = {0};
    struct error reported_elsewhere;
    return lifecycle_read(manifest, &lifecycle, &reported_elsewhere) &&
           (lifecycle.adoption == ADOPTION_ADOPT || lifecycle.read_only || lifecycle.is_incomplete);
}

void aws_check(const struct aws_description *description, const json_t *manifest, json_t *problems)
{
    const struct aws_table *table = description->table;
    const json_t *given = json_at(manifest, "spec");
    if (unknown_source(given) || secret_content(given))
        return;
    json_auto_t *spec = json_is_object(given) ? json_share(given) : json_object();

    FOR_ROWS (row, table->fields, path)
        if (row->refusal)
            aws_visit(spec, row->path, check_refusal, &(struct inspection){table, row, problems});
    FOR_ROWS (row, table->references, fills)
        if (row->path)
            aws_visit(spec, row->path, check_reference, &(struct inspection){table, row, problems});
    if (description->tags_path)
        check_tags(spec, description->tags_path, problems);
    const json_t *name = table->name_path ? json_at(spec, table->name_path) : NULL;
    if (table->name_limit && count_characters(name) > table->name_limit)
        aws_problem(problems, table->name_path, "the name of a %s may have %zu characters",
                    table->kind, table->name_limit);

    if (is_never_created(manifest))
        return;
    for (size_t i = 0; i < json_array_size(description->required); i++) {
        const char *path = json_string_value(json_array_get(description->required, i));
        aws_visit(spec, path, check_required, &(struct inspection){table, path, problems});
    }
    if (table->check)
        table->check(spec, problems);
}
