/* Strings. Indexes count characters, not bytes. */
#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"
#include "graph/cel/limits.h"

enum { FORWARD, BACKWARD };

static struct cel_value concatenate(const struct cel_call *call)
{
    struct span left = call->arguments[0].text;
    struct span right = call->arguments[1].text;
    size_t length = left.length + right.length;
    if (!cel_fits(call->run, length))
        return cel_stopped(call->run);

    char *both = cel_pool_allocate(&call->run->pool, length, 1);
    memcpy(mempcpy(both, left.data, left.length), right.data, right.length);
    return (struct cel_value){.kind = call->arguments[0].kind, .text = {both, length}};
}

static struct cel_value contains(const struct cel_call *call)
{
    return bool_value(span_find(call->arguments[0].text, call->arguments[1].text) != NULL);
}

static struct cel_value starts_with(const struct cel_call *call)
{
    return bool_value(span_starts_with(call->arguments[0].text, call->arguments[1].text));
}

static struct cel_value ends_with(const struct cel_call *call)
{
    struct span text = call->arguments[0].text;
    struct span suffix = call->arguments[1].text;
    if (text.length > suffix.length)
        span_take(&text, text.length - suffix.length);
    return bool_value(span_compare(text, suffix) == 0);
}

/* Where the character at `index` starts, which may be the end; NULL if it is out of range. */
static const char *locate(struct span text, int64_t index)
{
    for (; index > 0 && text.length; index--)
        span_take_character(&text);
    return index == 0 ? text.data : NULL;
}

static struct cel_value substring(const struct cel_call *call)
{
    struct span text = call->arguments[0].text;
    const char *start = locate(text, call->arguments[1].integer);
    const char *end = call->count > 2 ? locate(text, call->arguments[2].integer) : span_end(text);
    if (!end)
        return out_of_range(call, call->arguments[2]);
    if (!start || start > end)
        return out_of_range(call, call->arguments[1]);
    return string_value(span_between(start, end));
}

static struct cel_value character_at(const struct cel_call *call)
{
    struct cel_value rest = substring(call);
    return rest.kind == KIND_STRING ? string_value(span_take_character(&rest.text)) : rest;
}

/* The last occurrence that starts no later than `from`. */
static const char *find_backward(struct cel_run *run, struct span text, const char *from,
                                 struct span part)
{
    for (size_t i = (size_t)(from - text.data) + 1; i-- > 0;) {
        if (span_starts_with(span_between(text.data + i, span_end(text)), part))
            return text.data + i;
        if (!cel_spend(run, part.length / CEL_BYTES_PER_STEP))
            break;
    }
    return NULL;
}

static struct cel_value index_of(const struct cel_call *call)
{
    struct span text = call->arguments[0].text;
    struct span part = call->arguments[1].text;
    const char *from = call->variant == FORWARD ? text.data : span_end(text);
    if (call->count > 2) {
        if (call->arguments[2].integer < 0)
            return out_of_range(call, call->arguments[2]);
        from = locate(text, call->arguments[2].integer);
        /* The specification makes an offset beyond the end an error; kro finds nothing there. */
        from = from ? from : span_end(text);
        if (from == span_end(text) && part.length)
            return int_value(-1);
    }
    const char *found = call->variant == FORWARD
                            ? span_find(span_between(from, span_end(text)), part)
                            : find_backward(call->run, text, from, part);
    return int_value(found ? (int64_t)span_count_characters(span_between(text.data, found)) : -1);
}

/* The variant is the first letter of the alphabet that is changed. */
static struct cel_value change_case(const struct cel_call *call)
{
    AUTO_BUFFER changed = {0};
    buffer_add_span(&changed, call->arguments[0].text);
    for (size_t i = 0; i < changed.length; i++)
        if (changed.data[i] >= call->variant && changed.data[i] <= call->variant + ('z' - 'a'))
            changed.data[i] ^= 'a' ^ 'A';
    return cel_take_string(call->run, &changed);
}

static struct cel_value replace(const struct cel_call *call)
{
    struct span rest = call->arguments[0].text;
    struct span old = call->arguments[1].text;
    uint64_t most = call->count > 3 ? call->arguments[3].natural : UINT64_MAX;

    AUTO_BUFFER replaced = {0};
    for (uint64_t i = 0; i < most && cel_spend(call->run, 1); i++) {
        const char *found = span_find(rest, old);
        if (!found || !cel_fits(call->run, replaced.length))
            break;
        buffer_add_span(&replaced, span_take(&rest, (size_t)(found - rest.data)));
        buffer_add_span(&replaced, call->arguments[2].text);
        if (!rest.length)
            break;
        /* The empty string occurs before each character and at the end. */
        if (old.length)
            span_take(&rest, old.length);
        else
            buffer_add_span(&replaced, span_take_character(&rest));
    }
    buffer_add_span(&replaced, rest);
    return cel_take_string(call->run, &replaced);
}

static struct cel_value split(const struct cel_call *call)
{
    struct span rest = call->arguments[0].text;
    struct span separator = call->arguments[1].text;
    uint64_t most = call->count > 2 ? call->arguments[2].natural : UINT64_MAX;

    AUTO_LIST parts = {0};
    while (parts.count + 1 < most && rest.length) {
        const char *end = separator.length ? span_find(rest, separator) : locate(rest, 1);
        if (!end || !cel_list_add(call->run, &parts, string_value(span_between(rest.data, end))))
            break;
        rest = span_between(end + separator.length, span_end(rest));
    }
    if (most > 0 && (rest.length || separator.length))
        cel_list_add(call->run, &parts, string_value(rest));
    return cel_list_finish(call->run, &parts);
}

static struct cel_value join(const struct cel_call *call)
{
    struct cel_value list = call->arguments[0];
    AUTO_BUFFER joined = {0};
    for (size_t i = 0; i < cel_size(list) && cel_fits(call->run, joined.length); i++) {
        struct cel_value item = cel_list_at(call->run, list, i);
        if (item.kind != KIND_STRING)
            return cel_fail(call->run, "join() needs strings, not %s", cel_kind_name(item.kind));
        if (i > 0 && call->count > 1)
            buffer_add_span(&joined, call->arguments[1].text);
        buffer_add_span(&joined, item.text);
    }
    return cel_take_string(call->run, &joined);
}

/* Unicode's White_Space. */
static bool is_space(struct span character)
{
    uint32_t code = 0;
    text_decode_utf8(character.data, character.length, &code);
    return (code >= '\t' && code <= '\r') || code == ' ' || code == 0x85 || code == 0xA0 ||
           code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
           code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

static struct cel_value trim(const struct cel_call *call)
{
    struct span rest = call->arguments[0].text;
    struct span kept = {rest.data, 0};
    while (rest.length) {
        struct span character = span_take_character(&rest);
        if (!is_space(character))
            kept = span_between(kept.length ? kept.data : character.data, rest.data);
    }
    return string_value(kept);
}

static struct cel_value reverse(const struct cel_call *call)
{
    struct span rest = call->arguments[0].text;
    size_t length = rest.length;
    char *reversed = cel_pool_allocate(&call->run->pool, length, 1);
    while (rest.length) {
        struct span character = span_take_character(&rest);
        memcpy(reversed + rest.length, character.data, character.length);
    }
    return string_value((struct span){reversed, length});
}

static struct cel_value quote(const struct cel_call *call)
{
    static const char escaped[] = "\a\b\f\n\r\t\v\\\"";
    static const char letters[] = "abfnrtv\\\"";
    struct span rest = call->arguments[0].text;
    AUTO_BUFFER quoted = {0};
    buffer_add_char(&quoted, '"');
    while (rest.length && cel_fits(call->run, quoted.length)) {
        buffer_add_span(&quoted, span_take_until(&rest, escaped));
        if (rest.length) {
            buffer_add_char(&quoted, '\\');
            buffer_add_char(&quoted, letters[strchr(escaped, *span_take(&rest, 1).data) - escaped]);
        }
    }
    buffer_add_char(&quoted, '"');
    return cel_take_string(call->run, &quoted);
}

const struct cel_overload cel_strings_library[] = {
    {"+(string, string) -> string", concatenate, .traits = TRAIT_NONE},
    {"+(bytes, bytes) -> bytes", concatenate, .traits = TRAIT_NONE},
    {"string.contains(string) -> bool", contains, .traits = TRAIT_NONE},
    {"string.startsWith(string) -> bool", starts_with, .traits = TRAIT_NONE},
    {"string.endsWith(string) -> bool", ends_with, .traits = TRAIT_NONE},
    {"string.charAt(int) -> string", character_at, .traits = TRAIT_NONE},
    {"string.substring(int) -> string", substring, .traits = TRAIT_NONE},
    {"string.substring(int, int) -> string", substring, .traits = TRAIT_NONE},
    {"string.indexOf(string) -> int", index_of, .variant = FORWARD},
    {"string.indexOf(string, int) -> int", index_of, .variant = FORWARD},
    {"string.lastIndexOf(string) -> int", index_of, .variant = BACKWARD},
    {"string.lastIndexOf(string, int) -> int", index_of, .variant = BACKWARD},
    {"string.lowerAscii() -> string", change_case, .variant = 'A'},
    {"string.upperAscii() -> string", change_case, .variant = 'a'},
    {"string.replace(string, string) -> string", replace, .traits = TRAIT_NONE},
    {"string.replace(string, string, int) -> string", replace, .traits = TRAIT_NONE},
    {"string.split(string) -> list(string)", split, .traits = TRAIT_NONE},
    {"string.split(string, int) -> list(string)", split, .traits = TRAIT_NONE},
    {"list(string).join() -> string", join, .traits = TRAIT_NONE},
    {"list(string).join(string) -> string", join, .traits = TRAIT_NONE},
    {"string.trim() -> string", trim, .traits = TRAIT_NONE},
    {"string.reverse() -> string", reverse, .traits = TRAIT_NONE},
    {"strings.quote(string) -> string", quote, .traits = TRAIT_NONE},
    {0},
};
