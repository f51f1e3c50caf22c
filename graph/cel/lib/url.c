/* Kubernetes' URLs: absolute ones and absolute paths, read as Go's net/url reads them. */
#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"
#include "graph/cel/limits.h"

#include <ctype.h>

#define UNRESERVED LETTERS DIGITS "-._~"
#define SUB_DELIMITERS "!$&'()*+,;="

enum part { SCHEME, HOST, HOSTNAME, PORT, PATH, QUERY, AFTER_SCHEME, PART_COUNT };

struct url {
    struct span parts[PART_COUNT];
};

static int compare_urls(struct cel_run *run, const void *left_url, const void *right_url)
{
    const struct url *left = left_url;
    const struct url *right = right_url;
    cel_spend(run,
              (left->parts[SCHEME].length + left->parts[AFTER_SCHEME].length) / CEL_BYTES_PER_STEP);
    int order = span_compare(left->parts[SCHEME], right->parts[SCHEME]);
    return order ? order : span_compare(left->parts[AFTER_SCHEME], right->parts[AFTER_SCHEME]);
}

/* False if a percent sign is not followed by two hexadecimal digits. `out` may be NULL. */
static bool unescape(struct span text, bool is_query, struct buffer *out)
{
    while (text.length) {
        uint64_t byte = (unsigned char)*span_take(&text, 1).data;
        if (byte == '+' && is_query)
            byte = ' ';
        else if (byte == '%' &&
                 (text.length < 2 || !span_to_unsigned(span_take(&text, 2), 16, &byte)))
            return false;
        if (out)
            buffer_add_char(out, (char)byte);
    }
    return true;
}

static bool read_authority(struct span authority, struct url *url)
{
    const char *at = memrchr(authority.data, '@', authority.length);
    struct span user = span_take(&authority, at ? (size_t)(at + 1 - authority.data) : 0);
    if (!span_has_only(user, UNRESERVED SUB_DELIMITERS ":%@") || !unescape(user, false, NULL))
        return false;
    for (size_t i = 0; i < authority.length; i++)
        if (is_one_of(authority.data[i], " \\^`{|}"))
            return false;

    url->parts[HOST] = authority;
    if (span_skip(&authority, "[")) {
        url->parts[HOSTNAME] = span_take_until(&authority, "]");
        if (!span_skip(&authority, "]"))
            return false;
    } else {
        url->parts[HOSTNAME] = span_take_until(&authority, ":[%");
    }
    if (authority.length && !span_skip(&authority, ":"))
        return false;
    url->parts[PORT] = authority;
    return span_has_only(authority, DIGITS);
}

static struct span take_scheme(struct cel_run *run, struct span *rest)
{
    struct span ahead = *rest;
    struct span scheme = span_take_while(&ahead, LETTERS DIGITS "+-.");
    if (!is_one_of(span_at(scheme, 0), LETTERS) || !span_skip(&ahead, ":"))
        return span_of("");
    *rest = ahead;

    char *lowered = cel_pool_copy(&run->pool, scheme.data, scheme.length);
    for (char *letter = lowered; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return span_of(lowered);
}

static bool read_url(struct cel_run *run, struct span text, struct url *url)
{
    for (size_t i = 0; i < text.length; i++)
        if (iscntrl((unsigned char)text.data[i]))
            return false;
    for (size_t i = 0; i < PART_COUNT; i++)
        url->parts[i] = span_of("");

    url->parts[SCHEME] = take_scheme(run, &text);
    url->parts[AFTER_SCHEME] = text;
    struct span location = span_take_until(&text, "?#");
    bool has_bare_fragment = span_at(text, 0) == '#';
    if (span_skip(&text, "?"))
        url->parts[QUERY] = span_take_until(&text, "#");
    if (span_at(location, 0) != '/')
        return url->parts[SCHEME].length > 0;

    bool is_only_path = !url->parts[SCHEME].length && span_at(location, 2) == '/';
    if (!is_only_path && span_skip(&location, "//")) {
        /* Kubernetes takes a fragment straight after the host to be part of the host. */
        if (!read_authority(span_take_until(&location, "/"), url) ||
            (has_bare_fragment && !location.length))
            return false;
    }
    url->parts[PATH] = location;
    return unescape(location, false, NULL) && unescape(text, false, NULL);
}

static struct cel_value parse_url(const struct cel_call *call)
{
    struct url *url = cel_pool_allocate(&call->run->pool, 1, sizeof *url);
    return parse_result(call, "an absolute URL or path",
                        read_url(call->run, call->arguments[0].text, url),
                        opaque_value(KIND_URL, url, compare_urls));
}

static struct span part_of(const struct cel_call *call, enum part part)
{
    struct span text = ((const struct url *)call->arguments[0].opaque.data)->parts[part];
    cel_spend(call->run, text.length / CEL_BYTES_PER_STEP);
    return text;
}

static struct cel_value get_part(const struct cel_call *call)
{
    return string_value(part_of(call, call->variant));
}

static struct cel_value get_escaped_path(const struct cel_call *call)
{
    struct span written = part_of(call, PATH);
    AUTO_BUFFER plain = {0};
    if (span_has_only(written, UNRESERVED SUB_DELIMITERS ":@[]%/") ||
        !unescape(written, false, &plain))
        return string_value(written);

    AUTO_BUFFER escaped = {0};
    for (size_t i = 0; i < plain.length && cel_spend(call->run, 1); i++) {
        if (is_one_of(plain.data[i], UNRESERVED "$&+,/:;=@"))
            buffer_add_char(&escaped, plain.data[i]);
        else
            buffer_printf(&escaped, "%%%02X", (unsigned char)plain.data[i]);
    }
    return cel_take_string(call->run, &escaped);
}

/* A pair that is malformed is left out. */
static void add_pair(struct cel_run *run, struct span pair, struct cel_list_builder *keys,
                     struct cel_list_builder *values)
{
    AUTO_BUFFER key = {0};
    AUTO_BUFFER value = {0};
    if (!pair.length || span_find(pair, span_of(";")) ||
        !unescape(span_take_until(&pair, "="), true, &key))
        return;
    span_skip(&pair, "=");
    if (!unescape(pair, true, &value))
        return;
    cel_list_add(run, keys, cel_take_string(run, &key));
    cel_list_add(run, values, cel_take_string(run, &value));
}

/* Both lists are in order of key. */
static struct cel_value group_by_key(struct cel_run *run, struct cel_value keys,
                                     struct cel_value values)
{
    AUTO_MAP groups = {0};
    AUTO_LIST group = {0};
    for (size_t i = 0; !run->exceeded && i < cel_size(keys); i++) {
        struct cel_value key = cel_list_at(run, keys, i);
        cel_list_add(run, &group, cel_list_at(run, values, i));
        if (i + 1 == cel_size(keys) ||
            span_compare(key.text, cel_list_at(run, keys, i + 1).text) != 0)
            cel_map_add(run, &groups, (struct cel_entry){key, cel_list_finish(run, &group)});
    }
    return cel_map_finish(run, &groups);
}

static struct cel_value get_query(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct span query = part_of(call, QUERY);
    AUTO_LIST key_builder = {0};
    AUTO_LIST value_builder = {0};
    do
        add_pair(run, span_take_until(&query, "&"), &key_builder, &value_builder);
    while (span_skip(&query, "&") && cel_spend(run, 1));

    struct cel_value keys = cel_list_finish(run, &key_builder);
    struct cel_value values = cel_list_finish(run, &value_builder);
    if (run->exceeded)
        return cel_stopped(run);
    return group_by_key(run, cel_sort_by_keys(run, keys, keys),
                        cel_sort_by_keys(run, values, keys));
}

const struct cel_overload cel_url_library[] = {
    {"url(string) -> URL", parse_url, .traits = TRAIT_PARSES},
    {"isURL(string) -> bool", parse_url, .variant = ONLY_ASKS},
    {"URL.getScheme() -> string", get_part, .variant = SCHEME},
    {"URL.getHost() -> string", get_part, .variant = HOST},
    {"URL.getHostname() -> string", get_part, .variant = HOSTNAME},
    {"URL.getPort() -> string", get_part, .variant = PORT},
    {"URL.getEscapedPath() -> string", get_escaped_path, .traits = TRAIT_NONE},
    {"URL.getQuery() -> map(string, list(string))", get_query, .traits = TRAIT_NONE},
    {0},
};
