#include "graph/cel/view.h"

#include "base/digest.h"
#include "base/placeholder.h"
#include "graph/cel/calendar.h"
#include "graph/cel/limits.h"
#include "graph/cel/number.h"
#include "graph/cel/openapi.h"

static struct cel_value read_string(struct cel_run *run, const json_t *json, enum cel_kind wanted)
{
    struct span text = {json_string_value(json), json_string_length(json)};
    if (wanted == KIND_BYTES && !run->exceeded) {
        AUTO_BUFFER bytes = {0};
        if (base64_decode(text.data, text.length, &bytes))
            return cel_take_bytes(run, &bytes);
    }
    struct cel_timestamp time;
    if (wanted == KIND_TIMESTAMP &&
        (cel_parse_timestamp(text, &time) || cel_parse_date(text, &time)))
        return timestamp_value(time);
    int64_t nanoseconds;
    if (wanted == KIND_DURATION && cel_parse_duration(text, &nanoseconds))
        return duration_value(nanoseconds);
    return string_value(text);
}

static struct cel_value read_number(const json_t *json, enum cel_kind wanted)
{
    int64_t whole;
    if (json_is_integer(json) && wanted != KIND_DOUBLE)
        return int_value(json_integer_value(json));
    if (wanted == KIND_INT && cel_double_is_int(json_real_value(json), &whole))
        return int_value(whole);
    return double_value(json_number_value(json));
}

struct cel_value cel_view(struct cel_run *run, const struct cel_variable *variable)
{
    const json_t *json = variable->value;
    if (!json || unknown_source(json))
        return (struct cel_value){.kind = KIND_UNKNOWN, .unknown = {json, NULL}};
    if (secret_content(json)) {
        struct cel_variable revealed = *variable;
        revealed.value = secret_content(json);
        run->has_read_secret = true;
        if (run->scope && run->scope->has_read_mask && mask_within(json))
            *run->scope->has_read_mask = true;
        return secret_if(true, cel_view(run, &revealed));
    }
    if (json_is_string(json))
        return read_string(run, json, cel_openapi_kind(variable->schema));
    if (json_is_number(json))
        return read_number(json, cel_openapi_kind(variable->schema));
    if (json_is_boolean(json))
        return bool_value(json_is_true(json));
    if (json_is_null(json))
        return (struct cel_value){.kind = KIND_NULL};
    return (struct cel_value){.kind = json_is_array(json) ? KIND_LIST : KIND_MAP,
                              .is_view = true,
                              .is_provisional = variable->is_provisional,
                              .view = {json, variable->schema}};
}

static struct cel_value read_part(struct cel_run *run, struct cel_value whole, const json_t *json,
                                  const json_t *schema)
{
    struct cel_variable part = {json, schema, whole.is_provisional};
    return secret_if(whole.is_secret, cel_view(run, &part));
}

struct cel_value cel_view_item(struct cel_run *run, struct cel_value list, size_t index)
{
    return read_part(run, list, json_array_get(list.view.json, index),
                     json_object_get(list.view.schema, "items"));
}

/* Kubernetes takes a null field of an object, but not a null entry of a map, to be absent. */
static bool is_present(struct cel_value map, const json_t *member)
{
    return member && !(json_is_null(member) && cel_openapi_fields(map.view.schema));
}

bool cel_view_member(struct cel_run *run, struct cel_value map, struct span key,
                     struct cel_value *ret)
{
    AUTO_BUFFER unescaped = {0};
    cel_spend(run, key.length / CEL_BYTES_PER_STEP);
    const json_t *member = json_object_getn(map.view.json, key.data, key.length);
    if (!member && cel_openapi_fields(map.view.schema)) {
        key = cel_openapi_unescape(key, &unescaped);
        member = json_object_getn(map.view.json, key.data, key.length);
    }
    if (!is_present(map, member))
        return false;
    *ret = read_part(run, map, member, cel_openapi_member(map.view.schema, key));
    return true;
}

size_t cel_view_count_members(struct cel_value map)
{
    if (!cel_openapi_fields(map.view.schema))
        return json_object_size(map.view.json);

    size_t count = 0;
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)map.view.json, key, member)
        count += is_present(map, member);
    return count;
}
