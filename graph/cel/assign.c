/* Whether a result of one type may fill a field of another. */
#include "graph/cel/cel.h"
#include "graph/cel/openapi.h"

static bool is_written_as_text(enum cel_kind kind)
{
    return kind == KIND_STRING || kind == KIND_TIMESTAMP || kind == KIND_DURATION;
}

static bool kinds_fit(enum cel_kind given, enum cel_kind wanted)
{
    if (given == wanted || given == KIND_DYN || wanted == KIND_DYN)
        return true;
    if (given == KIND_STRING)
        return is_written_as_text(wanted) || wanted == KIND_BYTES;
    return (is_written_as_text(given) && wanted == KIND_STRING) ||
           (given == KIND_INT && wanted == KIND_DOUBLE);
}

static bool refuse(const json_t *type, const json_t *expected, struct error *err)
{
    AUTO_FREE char *given = cel_type_name(type);
    AUTO_FREE char *wanted = cel_type_name(expected);
    error_format(err, ERROR_INVALID, "the expression gives %s, but %s is wanted", given, wanted);

    enum cel_kind kind = cel_openapi_kind(type);
    if (cel_openapi_kind(expected) == KIND_STRING && kind != KIND_LIST && kind != KIND_MAP)
        return error_hint(err, "convert it with string()");
    return false;
}

static bool fields_fit(const json_t *fields, const json_t *expected, struct error *err)
{
    const char *name;
    json_t *field;
    json_object_foreach ((json_t *)fields, name, field) {
        const json_t *wanted = cel_openapi_member(expected, span_of(name));
        if (!wanted && cel_openapi_is_closed(expected))
            return error_set(
                err, ERROR_INVALID,
                "the expression gives an object with a field \"%s\", which is not wanted", name);
        if (!cel_is_assignable(field, wanted, err))
            return error_wrap(err, "in field \"%s\"", name);
    }
    return true;
}

/* A map's keys are not known, so it is enough that some field takes its values. */
static bool entries_fit(const json_t *type, const json_t *expected, struct error *err)
{
    const json_t *entries = json_object_get(type, "additionalProperties");
    const char *name;
    json_t *field;
    json_object_foreach ((json_t *)cel_openapi_fields(expected), name, field)
        if (cel_is_assignable(entries, field, err))
            return true;
    return (!cel_openapi_is_closed(expected) &&
            cel_is_assignable(entries, json_object_get(expected, "additionalProperties"), err)) ||
           refuse(type, expected, err);
}

bool cel_is_assignable(const json_t *type, const json_t *expected, struct error *err)
{
    const char *opaque = json_string_value(json_object_get(type, OPAQUE_TYPE_KEY));
    if (opaque)
        return error_set(err, ERROR_INVALID, "the expression gives %s, which no field can hold",
                         opaque);

    enum cel_kind kind = cel_openapi_kind(type);
    if (!kinds_fit(kind, cel_openapi_kind(expected)))
        return refuse(type, expected, err);
    if (type == expected)
        return true;
    if (kind == KIND_LIST)
        return cel_is_assignable(json_object_get(type, "items"), json_object_get(expected, "items"),
                                 err) ||
               error_wrap(err, "in the list's items");
    if (kind != KIND_MAP)
        return true;
    return cel_openapi_fields(type) ? fields_fit(cel_openapi_fields(type), expected, err)
                                    : entries_fit(type, expected, err);
}
