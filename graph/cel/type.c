#include "graph/cel/type.h"

#include "base/json.h"
#include "graph/cel/cel.h"
#include "graph/cel/openapi.h"

#include <assert.h>

/* What lies deeper goes unchecked, which bounds every walk over a type. */
enum { DEEPEST_TYPE = 32 };

static const struct {
    struct cel_type type;
    const char *name;
} kinds[] = {
#define NAMED(which, name) [which] = {{.kind = (which)}, name}
    NAMED(KIND_NULL, "null"),         NAMED(KIND_BOOL, "bool"),
    NAMED(KIND_INT, "int"),           NAMED(KIND_UINT, "uint"),
    NAMED(KIND_DOUBLE, "double"),     NAMED(KIND_STRING, "string"),
    NAMED(KIND_BYTES, "bytes"),       NAMED(KIND_TIMESTAMP, "timestamp"),
    NAMED(KIND_DURATION, "duration"), NAMED(KIND_LIST, "list"),
    NAMED(KIND_MAP, "map"),           NAMED(KIND_TYPE, "type"),
    NAMED(KIND_OPTIONAL, "optional"), NAMED(KIND_IP, "IP"),
    NAMED(KIND_CIDR, "CIDR"),         NAMED(KIND_URL, "URL"),
    NAMED(KIND_QUANTITY, "Quantity"), NAMED(KIND_SEMVER, "Semver"),
    NAMED(KIND_DYN, "dyn"),
#undef NAMED
};

const struct cel_type *cel_type_simple(enum cel_kind kind)
{
    return &kinds[kind].type;
}

static const struct cel_type *keep(struct cel_pool *pool, struct cel_type type)
{
    if (type.element && type.element->depth >= DEEPEST_TYPE)
        type.element = cel_type_simple(KIND_DYN);
    if (type.key && type.key->element)
        type.key = cel_type_simple(KIND_DYN);
    type.depth = type.element ? type.element->depth + 1 : 0;

    struct cel_type *kept = cel_pool_allocate(pool, 1, sizeof *kept);
    *kept = type;
    return kept;
}

const struct cel_type *cel_type_holding(struct cel_pool *pool, enum cel_kind kind,
                                        const struct cel_type *element)
{
    return keep(pool, (struct cel_type){.kind = kind, .element = element});
}

const struct cel_type *cel_type_map(struct cel_pool *pool, const struct cel_type *key,
                                    const struct cel_type *element)
{
    return keep(pool, (struct cel_type){.kind = KIND_MAP, .key = key, .element = element});
}

static enum cel_kind kind_called(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].name && span_is(name, kinds[i].name))
            return kinds[i].type.kind;
    return KIND_DYN;
}

const struct cel_type *cel_type_of_schema(struct cel_pool *pool, const json_t *schema)
{
    struct cel_type type = {.kind = cel_openapi_kind(schema), .schema = schema};
    const char *opaque = json_string_value(json_object_get(schema, OPAQUE_TYPE_KEY));
    enum cel_kind named = opaque ? kind_called(span_of(opaque)) : KIND_DYN;
    if (kind_is_opaque(named) || named == KIND_TYPE)
        return cel_type_simple(named);

    if (type.kind == KIND_LIST) {
        type.element = cel_type_of_schema(pool, json_object_get(schema, "items"));
    } else if (type.kind == KIND_MAP) {
        const json_t *entries = json_object_get(schema, "additionalProperties");
        type.key = cel_type_simple(KIND_STRING);
        type.element = cel_type_of_schema(pool, cel_openapi_fields(schema) ? NULL : entries);
    } else {
        return cel_type_simple(type.kind);
    }
    return keep(pool, type);
}

json_t *cel_type_to_schema(const struct cel_type *type)
{
    if (type->schema)
        return json_share(type->schema);

    switch (type->kind) {
    case KIND_BOOL:
        return json_pack("{s:s}", "type", "boolean");
    case KIND_INT:
    case KIND_UINT:
        return json_pack("{s:s}", "type", "integer");
    case KIND_DOUBLE:
        return json_pack("{s:s}", "type", "number");
    case KIND_STRING:
        return json_pack("{s:s}", "type", "string");
    case KIND_BYTES:
        return json_pack("{s:s, s:s}", "type", "string", "format", "byte");
    case KIND_TIMESTAMP:
        return json_pack("{s:s, s:s}", "type", "string", "format", "date-time");
    case KIND_DURATION:
        return json_pack("{s:s, s:s}", "type", "string", "format", "duration");
    case KIND_LIST:
        return json_pack("{s:s, s:o}", "type", "array", "items", cel_type_to_schema(type->element));
    case KIND_MAP:
        return json_pack("{s:s, s:o}", "type", "object", "additionalProperties",
                         cel_type_to_schema(type->element));
    case KIND_OPTIONAL: {
        json_auto_t *content = cel_type_to_schema(type->element);
        json_t *optional = json_copy(content);
        json_object_set_new(optional, OPTIONAL_TYPE_KEY, json_true());
        return optional;
    }
    case KIND_NULL:
    case KIND_DYN:
        return json_object();
    default:
        return json_pack("{s:s}", OPAQUE_TYPE_KEY, kinds[type->kind].name);
    }
}

const struct cel_type *cel_type_join(struct cel_pool *pool, const struct cel_type *left,
                                     const struct cel_type *right)
{
    if (left == right || (left->schema && left->schema == right->schema))
        return left;
    if (left->kind == KIND_DYN || right->kind == KIND_DYN || left->kind == KIND_NULL ||
        right->kind == KIND_NULL)
        return cel_type_simple(KIND_DYN);
    if (left->kind != right->kind)
        return NULL;

    const struct cel_type *element = cel_type_join(pool, left->element, right->element);
    const struct cel_type *key = left->key ? cel_type_join(pool, left->key, right->key) : NULL;
    if (!element || (left->key && !key))
        return NULL;
    return keep(pool, (struct cel_type){.kind = left->kind, .key = key, .element = element});
}

const struct cel_type *cel_type_take(struct cel_pool *pool, struct span *rest)
{
    struct span name = span_take_while(rest, LETTERS);
    if (name.length == 1)
        return keep(pool, (struct cel_type){.kind = KIND_PARAMETER, .parameter = name.data[0]});

    struct cel_type type = {.kind = kind_called(name)};
    assert(span_is(name, kinds[type.kind].name));
    if (!span_skip(rest, "("))
        return cel_type_simple(type.kind);
    type.element = cel_type_take(pool, rest);
    if (span_skip(rest, ", ")) {
        type.key = type.element;
        type.element = cel_type_take(pool, rest);
    }
    span_skip(rest, ")");
    return keep(pool, type);
}

void cel_type_write(struct buffer *out, const struct cel_type *type)
{
    if (cel_openapi_fields(type->schema)) {
        buffer_add_text(out, "object");
        return;
    }
    buffer_add_text(out, kinds[type->kind].name);
    if (!type->element)
        return;
    buffer_add_char(out, '(');
    if (type->key) {
        cel_type_write(out, type->key);
        buffer_add_text(out, ", ");
    }
    cel_type_write(out, type->element);
    buffer_add_char(out, ')');
}

char *cel_type_name(const json_t *type)
{
    CLEANUP(cel_pool_release) struct cel_pool pool = {0};
    AUTO_BUFFER name = {0};
    cel_type_write(&name, cel_type_of_schema(&pool, type));
    return buffer_take(&name);
}
