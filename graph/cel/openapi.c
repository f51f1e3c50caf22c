#include "graph/cel/openapi.h"

#include "base/text.h"
#include "graph/cel/syntax.h"

static const char *text_of(const json_t *schema, const char *key)
{
    return json_string_value(json_object_get(schema, key));
}

enum cel_kind cel_openapi_kind(const json_t *schema)
{
    static const struct {
        const char *type;
        const char *format;
        enum cel_kind kind;
    } kinds[] = {
        {"string", "byte", KIND_BYTES},
        {"string", "duration", KIND_DURATION},
        {"string", "date-time", KIND_TIMESTAMP},
        {"string", "date", KIND_TIMESTAMP},
        {"string", "int-or-string", KIND_DYN},
        {"string", NULL, KIND_STRING},
        {"integer", NULL, KIND_INT},
        {"number", NULL, KIND_DOUBLE},
        {"boolean", NULL, KIND_BOOL},
        {"array", NULL, KIND_LIST},
        {"object", NULL, KIND_MAP},
    };
    const char *type = text_of(schema, "type");
    if (!type || json_is_true(json_object_get(schema, "x-kubernetes-int-or-string")))
        return KIND_DYN;

    const char *format = text_of(schema, "format");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(type, kinds[i].type) &&
            (!kinds[i].format || text_equal(format, kinds[i].format)))
            return kinds[i].kind;
    return KIND_DYN;
}

const json_t *cel_openapi_fields(const json_t *schema)
{
    const json_t *fields = json_object_get(schema, "properties");
    return json_object_size(fields) ? fields : NULL;
}

const json_t *cel_openapi_member(const json_t *schema, struct span key)
{
    const json_t *field = json_object_getn(cel_openapi_fields(schema), key.data, key.length);
    const json_t *member = field ? field : json_object_get(schema, "additionalProperties");
    return json_is_object(member) ? member : NULL;
}

bool cel_openapi_is_closed(const json_t *schema)
{
    const json_t *others = json_object_get(schema, "additionalProperties");
    return cel_openapi_fields(schema) && (!others || json_is_false(others)) &&
           !json_is_true(json_object_get(schema, "x-kubernetes-preserve-unknown-fields")) &&
           !json_is_true(json_object_get(schema, "x-kubernetes-embedded-resource"));
}

static struct span take_unescaped(struct span *rest)
{
    static const char *const escapes[][2] = {
        {"__underscores__", "__"}, {"__dot__", "."}, {"__dash__", "-"}, {"__slash__", "/"}};
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        if (span_skip(rest, escapes[i][0]))
            return span_of(escapes[i][1]);
    return span_take(rest, 1);
}

struct span cel_openapi_unescape(struct span key, struct buffer *storage)
{
    if (!span_find(key, span_of("__")))
        return key;

    struct span rest = key;
    if (span_skip(&rest, "__")) {
        struct span word = span_take_while(&rest, LETTERS);
        if (span_is(rest, "__") && cel_is_reserved_word(word))
            return word;
    }
    while (key.length)
        buffer_add_span(storage, take_unescaped(&key));
    return span_of_buffer(storage);
}
