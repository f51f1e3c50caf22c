#include "graph/cel/re2.h"

#include "graph/cel/limits.h"

struct translation {
    struct span rest;
    struct buffer *out;
    bool is_in_class;
    bool follows_repeat;
};

static void copy(struct translation *translation, size_t length)
{
    buffer_add_span(translation->out, span_take(&translation->rest, length));
}

/* Copies up to the end of the next `closer`, or all that is left. */
static void copy_through(struct translation *translation, const char *closer)
{
    struct span rest = translation->rest;
    const char *found = span_find(rest, span_of(closer));
    copy(translation, found ? (size_t)(found - rest.data) + strlen(closer) : rest.length);
}

static bool substitute(struct translation *translation, const char *old, const char *new)
{
    if (!span_skip(&translation->rest, old))
        return false;
    buffer_add_text(translation->out, new);
    return true;
}

static const char *translate_escape(struct translation *translation)
{
    char letter = span_at(translation->rest, 1);
    char next = span_at(translation->rest, 2);
    /* PCRE2's \v is a class, and its \s takes in the vertical tab. */
    if (substitute(translation, "\\v", "\\x0b") ||
        substitute(translation, "\\s",
                   translation->is_in_class ? "\\t\\n\\f\\r\\x20" : "[\\t\\n\\f\\r ]"))
        return NULL;
    if (is_one_of(letter, "89") || (is_one_of(letter, "1234567") && !is_one_of(next, "01234567")))
        return "a back-reference";
    if (is_one_of(letter, LETTERS) && !is_one_of(letter, "aAbBdDfnpPQrStwWxz"))
        return "an unknown escape";

    if (letter == 'Q')
        copy_through(translation, "\\E");
    else if (is_one_of(letter, "pPx") && next == '{')
        copy_through(translation, "}");
    else
        copy(translation, 2);
    return NULL;
}

static const char *translate_group(struct translation *translation)
{
    struct span ahead = translation->rest;
    if (span_skip(&ahead, "(*"))
        return "a repeat of nothing";
    if (!span_skip(&ahead, "(?")) {
        copy(translation, 1);
        return NULL;
    }
    bool is_named = span_skip(&ahead, "P<") || span_skip(&ahead, "<");
    span_take_while(&ahead, is_named ? LETTERS DIGITS "_" : "imsU-");
    if (!is_one_of(span_at(ahead, 0), is_named ? ">" : ":)"))
        return "look-around or another special group";
    copy(translation, (size_t)(ahead.data + 1 - translation->rest.data));
    return NULL;
}

/* The length of the *, +, ? or {n,m} that starts the text, or 0. */
static size_t measure_repeat(struct span text, bool *is_too_large)
{
    if (is_one_of(span_at(text, 0), "*+?"))
        return 1;
    const char *start = text.data;
    if (!is_one_of(span_at(text, 1), DIGITS) || !span_skip(&text, "{"))
        return 0;

    struct span highest = span_take_while(&text, DIGITS);
    if (span_skip(&text, ",") && is_one_of(span_at(text, 0), DIGITS))
        highest = span_take_while(&text, DIGITS);
    uint64_t count;
    *is_too_large = !span_to_unsigned(highest, 10, &count) || count > CEL_MAX_REGEX_REPEAT;
    return span_skip(&text, "}") ? (size_t)(text.data - start) : 0;
}

/* Inside brackets. */
static const char *translate_member(struct translation *translation)
{
    struct span rest = translation->rest;
    bool is_named_class = span_starts_with(rest, span_of("[:")) && span_find(rest, span_of(":]"));
    bool is_escape = rest.data[0] == '\\';
    const char *refused = NULL;
    if (is_named_class)
        copy_through(translation, ":]");
    else if (is_escape)
        refused = translate_escape(translation);
    else if (!substitute(translation, "[", "\\["))
        copy(translation, 1);
    translation->is_in_class = rest.data[0] != ']';

    /* In [\w-.] the hyphen is a member, where PCRE2 would see a broken range. */
    if (is_named_class || (is_escape && is_one_of(span_at(rest, 1), "dDsSwWpP")))
        substitute(translation, "-", "\\-");
    return refused;
}

static void open_class(struct translation *translation)
{
    copy(translation, span_at(translation->rest, 1) == '^' ? 2 : 1);
    translation->is_in_class = true;
    /* These are plain members when they come first. */
    if (is_one_of(span_at(translation->rest, 0), "].:=")) {
        buffer_add_char(translation->out, '\\');
        copy(translation, 1);
    }
}

static const char *translate_next(struct translation *translation)
{
    bool is_too_large = false;
    size_t repeat = measure_repeat(translation->rest, &is_too_large);
    if (repeat && (is_too_large || translation->follows_repeat))
        return is_too_large ? "too large a repeat" : "a repeat of a repeat";
    translation->follows_repeat = repeat > 0;

    char first = translation->rest.data[0];
    if (first == '\\')
        return translate_escape(translation);
    if (first == '(')
        return translate_group(translation);
    if (repeat)
        copy(translation, repeat + (span_at(translation->rest, repeat) == '?'));
    else if (first == '[')
        open_class(translation);
    else if (!substitute(translation, "{", "\\{") && !substitute(translation, "^", "(?:^)") &&
             !substitute(translation, "$", "(?:$)"))
        copy(translation, 1);
    return NULL;
}

const char *cel_translate_re2(struct span pattern, struct buffer *out)
{
    struct translation translation = {.rest = pattern, .out = out};
    const char *refused = NULL;
    while (translation.rest.length && !refused)
        refused = (translation.is_in_class ? translate_member : translate_next)(&translation);
    return refused;
}
