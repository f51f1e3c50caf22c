/* Turns a result into JSON, the way kro puts one into a manifest. */
#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/cel/calendar.h"
#include "graph/cel/collection.h"
#include "graph/cel/evaluate.h"
#include "graph/cel/number.h"

#include <math.h>

/* About what jansson needs for a value. */
enum { JSON_VALUE_BYTES = 48 };

static json_t *refuse(struct cel_value *failure, struct cel_value error)
{
    *failure = error;
    return NULL;
}

/* What is shared counts each time it appears, as it will be written out that often. */
static bool reserve_shared(struct cel_run *run, const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!reserve_shared(run, json_array_get(json, i)))
            return false;

    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)json, key, member)
        if (!cel_reserve(run, strlen(key)) || !reserve_shared(run, member))
            return false;
    return cel_reserve(run, JSON_VALUE_BYTES + json_string_length(json));
}

static bool is_omitted(struct cel_value value)
{
    while (value.kind == KIND_OPTIONAL && value.content)
        value = *value.content;
    return value.kind == KIND_OMIT;
}

static json_t *export_list(struct cel_run *run, struct cel_value list, struct cel_value *failure)
{
    json_auto_t *array = json_array();
    for (size_t i = 0; i < list.list.count; i++) {
        if (!cel_spend(run, 1))
            return refuse(failure, cel_stopped(run));
        if (is_omitted(list.list.items[i]))
            continue;
        json_t *item = cel_export(run, list.list.items[i], failure);
        if (!item)
            return NULL;
        json_array_append_new(array, item);
    }
    return TAKE(array);
}

static json_t *export_map(struct cel_run *run, struct cel_value map, struct cel_value *failure)
{
    json_auto_t *object = json_object();
    for (size_t i = 0; i < map.map.count; i++) {
        struct cel_entry entry = map.map.entries[i];
        if (entry.key.kind != KIND_STRING)
            return refuse(failure, cel_fail(run, "the keys of a result must be strings, not %s",
                                            cel_kind_name(entry.key.kind)));
        if (entry.key.is_secret && !entry.key.is_key)
            return refuse(failure, cel_fail(run, "a key cannot be computed from a secret, as keys "
                                                 "are stored and shown"));
        if (!cel_reserve(run, JSON_VALUE_BYTES + entry.key.text.length))
            return refuse(failure, cel_stopped(run));

        AUTO_FREE char *key = text_copy_part(entry.key.text.data, entry.key.text.length);
        if (placeholder_key_is_reserved(key) || strlen(key) != entry.key.text.length)
            return refuse(failure, cel_fail(run, "a key cannot start with U+FDD0 or hold a NUL"));
        if (is_omitted(entry.value))
            continue;
        json_t *member = cel_export(run, entry.value, failure);
        if (!member)
            return NULL;
        json_object_set_new(object, key, member);
    }
    return TAKE(object);
}

static json_t *export_number(struct cel_run *run, struct cel_value number,
                             struct cel_value *failure)
{
    if (number.kind == KIND_UINT && number.natural > INT64_MAX)
        return refuse(failure, cel_fail(run, "%s is too large for a result; use string()",
                                        cel_quote(run, number)));
    if (number.kind != KIND_DOUBLE)
        return json_integer(number.integer);
    if (!isfinite(number.real))
        return refuse(failure, cel_fail(run, "a result cannot be infinite or NaN"));

    /* kro sends 2.0 as 2, which a field of either number type accepts. */
    int64_t whole;
    if (fabs(number.real) <= 0x1p53 && cel_double_is_int(number.real, &whole))
        return json_integer(whole);
    return json_real(number.real);
}

static json_t *export_time(struct cel_value value)
{
    AUTO_BUFFER text = {0};
    if (value.kind == KIND_DURATION)
        cel_write_duration(&text, value.integer);
    else
        cel_write_timestamp(&text, (struct cel_timestamp){.seconds = value.time.seconds});
    return json_string(text.data);
}

static json_t *export_bytes(struct cel_run *run, struct cel_value bytes, struct cel_value *failure)
{
    if (!run->scope || !run->scope->encodes_bytes)
        return refuse(failure,
                      cel_fail(run, "a result cannot be bytes; use base64.encode() or string()"));
    if (!cel_reserve(run, 2 * bytes.text.length))
        return refuse(failure, cel_stopped(run));
    AUTO_FREE char *text = base64_encode(bytes.text.data, bytes.text.length);
    return json_string(text);
}

static json_t *export_unknown(struct cel_run *run, struct cel_value value)
{
    if (value.unknown.placeholder)
        return json_share(value.unknown.placeholder);
    AUTO_FREE char *source = text_format("${%.*s}", SPAN_FORMAT(*value.unknown.computed));
    cel_reserve(run, strlen(source));
    return unknown_new(source);
}

static json_t *export_content(struct cel_run *run, struct cel_value value,
                              struct cel_value *failure)
{
    bool fits = value.is_view
                    ? reserve_shared(run, value.view.json)
                    : cel_reserve(run, JSON_VALUE_BYTES) &&
                          (value.kind != KIND_STRING || cel_reserve(run, value.text.length));
    if (!fits)
        return refuse(failure, cel_stopped(run));
    if (value.is_view)
        return json_share(value.view.json);

    switch (value.kind) {
    case KIND_NULL:
        return json_null();
    case KIND_BOOL:
        return json_boolean(value.truth);
    case KIND_INT:
    case KIND_UINT:
    case KIND_DOUBLE:
        return export_number(run, value, failure);
    case KIND_STRING:
        return json_stringn_nocheck(value.text.data, value.text.length);
    case KIND_TIMESTAMP:
    case KIND_DURATION:
        return export_time(value);
    case KIND_LIST:
        return export_list(run, value, failure);
    case KIND_MAP:
        return export_map(run, value, failure);
    case KIND_OPTIONAL:
        return value.content ? cel_export(run, *value.content, failure) : json_null();
    case KIND_UNKNOWN:
        return export_unknown(run, value);
    case KIND_BYTES:
        return export_bytes(run, value, failure);
    default:
        return refuse(failure, cel_fail(run, "a result cannot be a %s", cel_kind_name(value.kind)));
    }
}

/* Whether a secret decided that an entry is left out, which shows in the collection's shape. */
static bool omits_secretly(struct cel_value value)
{
    if (value.is_view || (value.kind != KIND_LIST && value.kind != KIND_MAP))
        return false;
    for (size_t i = 0; i < cel_size(value); i++) {
        struct cel_value entry =
            value.kind == KIND_LIST ? value.list.items[i] : value.map.entries[i].value;
        if (entry.is_secret && is_omitted(entry))
            return true;
    }
    return false;
}

json_t *cel_export(struct cel_run *run, struct cel_value value, struct cel_value *failure)
{
    json_auto_t *json = export_content(run, value, failure);
    return json && (value.is_secret || omits_secretly(value)) ? secret_new(json) : TAKE(json);
}
