/* base64. */
#include "base/digest.h"
#include "graph/cel/lib/libraries.h"

static struct cel_value encode(const struct cel_call *call)
{
    struct span bytes = call->arguments[0].text;
    char *text = base64_encode(bytes.data, bytes.length);
    return string_value(span_of(cel_pool_adopt(&call->run->pool, text, strlen(text), free)));
}

static struct cel_value decode(const struct cel_call *call)
{
    struct span text = call->arguments[0].text;
    AUTO_BUFFER bytes = {0};
    bool is_valid = base64_decode(text.data, text.length, &bytes);
    return parse_result(call, "base64", is_valid, cel_take_bytes(call->run, &bytes));
}

const struct cel_overload cel_encoders_library[] = {
    {"base64.encode(bytes) -> string", encode, .traits = TRAIT_NONE},
    {"base64.decode(string) -> bytes", decode, .traits = TRAIT_PARSES},
    {0},
};
