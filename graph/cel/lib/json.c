/* JSON text. It is written byte for byte as Go writes it, since it is often hashed into a name. */
#include "base/digest.h"
#include "graph/cel/calendar.h"
#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"
#include "graph/cel/number.h"

#include <inttypes.h>
#include <math.h>

/* kro's json.marshal, and CEL's json.encode, which follows the JSON mapping of protobuf. */
enum { AS_KRO, AS_PROTOBUF };

/* About the most that jansson needs for each byte that it parses. */
enum { PARSED_BYTES_PER_BYTE = 32 };

struct writer {
    struct cel_run *run;
    bool is_protobuf;
    struct buffer out;
    const char *refused; /* what could not be written */
};

static bool write_value(struct writer *writer, struct cel_value value);

static bool refuse(struct writer *writer, const char *what)
{
    writer->refused = what;
    return false;
}

static void write_string(struct writer *writer, struct span text)
{
    static const char escaped[] = "\b\f\n\r\t\\\"";
    static const char letters[] = "bfnrt\\\"";
    buffer_add_char(&writer->out, '"');
    while (text.length && cel_fits(writer->run, writer->out.length)) {
        struct span character = span_take_character(&text);
        char first = character.data[0];
        uint32_t code = 0;
        text_decode_utf8(character.data, character.length, &code);
        if (is_one_of(first, escaped))
            buffer_add(&writer->out, (char[]){'\\', letters[strchr(escaped, first) - escaped]}, 2);
        else if (code < ' ' || is_one_of(first, "<>&") || code == 0x2028 || code == 0x2029)
            buffer_printf(&writer->out, "\\u%04x", code);
        else
            buffer_add_span(&writer->out, character);
    }
    buffer_add_char(&writer->out, '"');
}

static bool write_number(struct writer *writer, struct cel_value number)
{
    if (number.kind == KIND_DOUBLE) {
        if (!isfinite(number.real))
            return refuse(writer, "a number that is infinite or NaN");
        cel_write_double(&writer->out, number.real, NOTATION_JSON);
        return true;
    }
    bool is_quoted = writer->is_protobuf && fabs(cel_number_to_double(number)) >= 0x1p53;
    const char *quote = is_quoted ? "\"" : "";
    if (number.kind == KIND_INT)
        buffer_printf(&writer->out, "%s%" PRId64 "%s", quote, number.integer, quote);
    else
        buffer_printf(&writer->out, "%s%" PRIu64 "%s", quote, number.natural, quote);
    return true;
}

static void write_as_text(struct writer *writer, struct cel_value value)
{
    struct buffer *out = &writer->out;
    buffer_add_char(out, '"');
    if (value.kind == KIND_BYTES) {
        AUTO_FREE char *encoded = base64_encode(value.text.data, value.text.length);
        buffer_add_text(out, encoded);
    } else if (value.kind == KIND_DURATION) {
        (writer->is_protobuf ? cel_write_seconds : cel_write_duration)(out, value.integer);
    } else {
        struct cel_timestamp whole_seconds = {.seconds = value.time.seconds};
        cel_write_timestamp(out, writer->is_protobuf ? value.time : whole_seconds);
    }
    buffer_add_char(out, '"');
}

static bool write_list(struct writer *writer, struct cel_value list)
{
    buffer_add_char(&writer->out, '[');
    for (size_t i = 0; i < cel_size(list); i++) {
        buffer_add_text(&writer->out, i ? "," : "");
        if (!write_value(writer, cel_list_at(writer->run, list, i)))
            return false;
    }
    buffer_add_char(&writer->out, ']');
    return true;
}

static bool write_map(struct writer *writer, struct cel_value map)
{
    /* kro writes an object as it is stored, not as its schema reads it. */
    if (map.is_view)
        map.view.schema = NULL;
    map = cel_map_open(writer->run, map);

    buffer_add_char(&writer->out, '{');
    for (size_t i = 0; i < cel_size(map); i++) {
        struct cel_entry entry = cel_map_at(map, i);
        if (entry.key.kind != KIND_STRING)
            return refuse(writer, "a key that is not a string");
        buffer_add_text(&writer->out, i ? "," : "");
        write_string(writer, entry.key.text);
        buffer_add_char(&writer->out, ':');
        if (!write_value(writer, entry.value))
            return false;
    }
    buffer_add_char(&writer->out, '}');
    return true;
}

static bool write_value(struct writer *writer, struct cel_value value)
{
    if (!cel_fits(writer->run, writer->out.length))
        return refuse(writer, "so much");
    switch (value.kind) {
    case KIND_NULL:
        buffer_add_text(&writer->out, "null");
        return true;
    case KIND_BOOL:
        buffer_add_text(&writer->out, value.truth ? "true" : "false");
        return true;
    case KIND_STRING:
        write_string(writer, value.text);
        return true;
    case KIND_BYTES:
    case KIND_TIMESTAMP:
    case KIND_DURATION:
        write_as_text(writer, value);
        return true;
    case KIND_LIST:
        return write_list(writer, value);
    case KIND_MAP:
        return write_map(writer, value);
    case KIND_OPTIONAL:
        return write_value(writer, value.content ? *value.content : (struct cel_value){0});
    default:
        return kind_is_number(value.kind) ? write_number(writer, value)
                                          : refuse(writer, cel_kind_name(value.kind));
    }
}

static struct cel_value marshal(const struct cel_call *call)
{
    struct writer writer = {.run = call->run, .is_protobuf = call->variant == AS_PROTOBUF};
    write_value(&writer, call->arguments[0]);
    struct cel_value text = cel_take_string(call->run, &writer.out);
    return writer.refused ? cel_fail(call->run, "JSON cannot hold %s", writer.refused) : text;
}

static struct cel_value copy_string(struct cel_run *run, const char *text, size_t length)
{
    return string_value((struct span){cel_pool_copy(&run->pool, text, length), length});
}

/* A copy rather than a view, so that no text can pass for a placeholder. */
static struct cel_value copy_value(struct cel_run *run, json_t *json)
{
    if (json_is_array(json)) {
        AUTO_LIST list = {0};
        for (size_t i = 0; i < json_array_size(json); i++)
            cel_list_add(run, &list, copy_value(run, json_array_get(json, i)));
        return cel_list_finish(run, &list);
    }
    if (json_is_object(json)) {
        AUTO_MAP map = {0};
        const char *key;
        json_t *member;
        json_object_foreach (json, key, member)
            cel_map_add(
                run, &map,
                (struct cel_entry){copy_string(run, key, strlen(key)), copy_value(run, member)});
        return cel_map_finish(run, &map);
    }
    if (json_is_string(json))
        return copy_string(run, json_string_value(json), json_string_length(json));
    if (json_is_number(json))
        return double_value(json_number_value(json));
    return json_is_null(json) ? (struct cel_value){.kind = KIND_NULL}
                              : bool_value(json_is_true(json));
}

static struct cel_value unmarshal(const struct cel_call *call)
{
    struct span text = call->arguments[0].text;
    if (!cel_fits(call->run, text.length * PARSED_BYTES_PER_BYTE) ||
        !cel_spend(call->run, text.length))
        return cel_stopped(call->run);

    json_error_t problem;
    json_auto_t *json =
        json_loadb(text.data, text.length,
                   JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (!json)
        return cel_fail(call->run, "%s is not JSON (at byte %s)",
                        cel_quote(call->run, call->arguments[0]),
                        cel_quote(call->run, int_value(problem.position)));
    return copy_value(call->run, json);
}

const struct cel_overload cel_json_library[] = {
    {"json.marshal(dyn) -> string", marshal, .variant = AS_KRO},
    {"json.encode(dyn) -> string", marshal, .variant = AS_PROTOBUF},
    {"json.unmarshal(string) -> dyn", unmarshal, .traits = TRAIT_PARSES},
    {0},
};
