#include "aws/cloudcontrol/schemas.h"

#include "aws/settings.h"
#include "base/embed.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <ctype.h>
#include <glob.h>
#include <string.h>
#include <zlib.h>

enum { LARGEST_SCHEMA = 4 << 20, DECIMAL = 10 };

/* tools/cloud_schemas.py gives its format. */
EMBED_TEXT(cc_bundle, "src/aws/cloudcontrol/schemas.bundle");

static bool is_word(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]))
            return false;
    return length > 0;
}

/* A name is part of a file's, so it has only letters and digits. */
static char *name_of(const char *service, size_t length, const char *kind)
{
    if (!kind || !is_word(service, length) || !is_word(kind, strlen(kind)))
        return NULL;
    AUTO_FREE char *lower = text_copy_part(service, length);
    text_make_lower(lower);
    return text_format("%s/%s", lower, kind);
}

char *cc_name_of_kind(const char *api_version, const char *kind)
{
    size_t length = api_version ? strcspn(api_version, ".") : 0;
    for (size_t i = 0; i < length; i++)
        if (isupper((unsigned char)api_version[i]))
            return NULL;
    return length && text_equal(api_version + length, CC_GROUP_SUFFIX "/" CC_VERSION)
               ? name_of(api_version, length, kind)
               : NULL;
}

char *cc_name_of_type(const char *type)
{
    const char *service = text_starts_with(type, "AWS::") ? type + strlen("AWS::") : NULL;
    const char *end = service ? strstr(service, "::") : NULL;
    return end ? name_of(service, (size_t)(end - service), end + 2) : NULL;
}

static char *cache_folder(void)
{
    const char *base = aws_getenv("XDG_CACHE_HOME");
    return base ? text_format("%s/stackctl/types", base)
                : aws_expand_path("~/.cache/stackctl/types");
}

static char *cache_path(const char *name)
{
    AUTO_FREE char *folder = cache_folder();
    return text_format("%s/%.*s.%s.json", folder, (int)strcspn(name, "/"), name,
                       strchr(name, '/') + 1);
}

static bool is_provisionable(const json_t *schema)
{
    return json_at(schema, "handlers.create") && json_at(schema, "handlers.read") &&
           json_at(schema, "handlers.delete") && json_text_at(schema, "primaryIdentifier[0]");
}

/* It is only a cache, so a damaged file counts as none. */
static json_t *load_fetched(const char *path)
{
    AUTO_BUFFER text = {0};
    if (!file_read(path, LARGEST_SCHEMA, &text, &(struct error){0}))
        return NULL;
    json_auto_t *schema = json_loadb(text.data, text.length, 0, NULL);
    AUTO_FREE char *name = cc_name_of_type(json_text_at(schema, "typeName"));
    AUTO_FREE char *expected = name ? cache_path(name) : NULL;
    return text_equal(path, expected) && is_provisionable(schema) ? TAKE(schema) : NULL;
}

bool cc_schema_store(const json_t *schema, struct error *err)
{
    const char *type = json_text_at(schema, "typeName");
    AUTO_FREE char *name = cc_name_of_type(type);
    if (!name || !is_provisionable(schema))
        return error_set(err, ERROR_INVALID, "Cloud Control cannot provision %s",
                         type ?: "that type");
    AUTO_FREE char *folder = cache_folder();
    AUTO_FREE char *path = cache_path(name);
    AUTO_FREE char *text = json_dumps(schema, JSON_COMPACT);
    return directory_create(folder, err) && file_replace(path, text, strlen(text), err);
}

static const char *index_end(void)
{
    return strstr(cc_bundle, "\n\n");
}

json_t *cc_schema_load(const char *name)
{
    AUTO_FREE char *path = cache_path(name);
    json_t *fetched = load_fetched(path);
    AUTO_FREE char *sought = text_format("\n%s ", name);
    const char *end = index_end();
    const char *line = memmem(cc_bundle, (size_t)(end - cc_bundle), sought, strlen(sought));
    if (fetched || !line)
        return fetched;

    char *rest = strchr(line + strlen(sought), ' ');
    unsigned long offset = strtoul(rest, &rest, DECIMAL);
    unsigned long size = strtoul(rest, &rest, DECIMAL);
    unsigned long length = strtoul(rest, NULL, DECIMAL);
    AUTO_FREE char *text = memory_allocate(length + 1, 1);
    if (!size || uncompress((Bytef *)text, &length, (const Bytef *)end + 2 + offset, size) != Z_OK)
        return json_null();
    return json_loadb(text, length, 0, NULL);
}

json_t *cc_schema_names(void)
{
    json_t *names = json_object();
    const char *end = index_end();
    for (const char *line = cc_bundle + 1; line < end; line = strchr(line, '\n') + 1) {
        const char *type = strchr(line, ' ') + 1;
        if (strchr(line, '\n')[-1] != '0' || strchr(line, '\n')[-2] != ' ')
            json_object_setn_new(names, line, (size_t)(type - 1 - line),
                                 json_stringn(type, strcspn(type, " ")));
    }

    AUTO_FREE char *pattern = cache_path("*/*");
    glob_t files = {0};
    glob(pattern, 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        json_auto_t *schema = load_fetched(files.gl_pathv[i]);
        AUTO_FREE char *name = cc_name_of_type(json_text_at(schema, "typeName"));
        if (name)
            json_object_set(names, name, json_object_get(schema, "typeName"));
    }
    globfree(&files);
    return names;
}
