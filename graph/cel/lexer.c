#include "graph/cel/lexer.h"

#include "base/utf8.h"
#include "graph/cel/number.h"

#include <ctype.h>

struct quoting {
    bool is_bytes;
    bool is_raw;
    char delimiter[4];
};

bool cel_is_reserved_word(struct span word)
{
    static const char *const reserved[] = {
        "as",       "break", "const",  "continue",  "else",   "false", "for",
        "function", "if",    "import", "in",        "let",    "loop",  "null",
        "package",  "true",  "var",    "namespace", "return", "void",  "while"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (span_is(word, reserved[i]))
            return true;
    return false;
}

static void skip_blanks_and_comments(struct span *rest)
{
    span_take_while(rest, " \t\r\n\f");
    while (span_skip(rest, "//")) {
        span_take_until(rest, "\n");
        span_take_while(rest, " \t\r\n\f");
    }
}

static bool accept_literal(struct cel_lexer *lexer, struct cel_value literal)
{
    lexer->token.kind = TOKEN_LITERAL;
    lexer->token.literal = literal;
    return true;
}

/* Returns whether there was a fraction or an exponent. */
static bool skip_double_tail(struct span *rest)
{
    const char *start = rest->data;
    if (is_one_of(span_at(*rest, 1), DIGITS) && span_skip(rest, "."))
        span_take_while(rest, DIGITS);

    size_t marker_length = is_one_of(span_at(*rest, 1), "+-") ? 2 : 1;
    if (is_one_of(span_at(*rest, 0), "eE") && is_one_of(span_at(*rest, marker_length), DIGITS)) {
        span_take(rest, marker_length);
        span_take_while(rest, DIGITS);
    }
    return rest->data != start;
}

static bool read_number(struct cel_lexer *lexer)
{
    struct span *rest = &lexer->rest;
    const char *start = rest->data;
    bool is_hex = is_one_of(span_at(*rest, 2), HEX_DIGITS) && span_skip(rest, "0x");
    struct span digits = span_take_while(rest, is_hex ? HEX_DIGITS : DIGITS);

    struct cel_value number = {.kind = KIND_INT};
    bool fits;
    if (!is_hex && skip_double_tail(rest)) {
        number.kind = KIND_DOUBLE;
        fits = cel_parse_double(span_between(start, rest->data), &number.real);
    } else {
        if (span_skip(rest, "u") || span_skip(rest, "U"))
            number.kind = KIND_UINT;
        fits = span_to_unsigned(digits, is_hex ? 16 : 10, &number.natural);
    }
    if (!fits)
        return syntax_error(lexer, start, "the number is too large");
    return accept_literal(lexer, number);
}

static bool take_digits(struct span *rest, size_t count, unsigned base, uint64_t *ret)
{
    return rest->length >= count && span_to_unsigned(span_take(rest, count), base, ret);
}

/* Reads what follows a backslash. */
static bool take_escape(struct span *rest, bool is_bytes, uint64_t *ret)
{
    static const char letters[] = "abfnrtv\\?\"'`";
    static const char meanings[] = "\a\b\f\n\r\t\v\\?\"'`";
    char letter = span_at(*rest, 0);
    if (is_one_of(letter, "0123"))
        return take_digits(rest, 3, 8, ret);

    span_take(rest, 1);
    if (is_one_of(letter, "xX"))
        return take_digits(rest, 2, 16, ret);
    if (is_one_of(letter, "uU"))
        return !is_bytes && take_digits(rest, letter == 'u' ? 4 : 8, 16, ret) && *ret <= 0x10FFFF &&
               (*ret < 0xD800 || *ret > 0xDFFF);
    if (!is_one_of(letter, letters))
        return false;
    *ret = (unsigned char)meanings[strchr(letters, letter) - letters];
    return true;
}

static bool read_string_part(struct cel_lexer *lexer, const struct quoting *quoting,
                             struct buffer *content)
{
    struct span *rest = &lexer->rest;
    const char *start = rest->data;
    if (span_skip(rest, "\r\n") || span_skip(rest, "\r")) {
        buffer_add_char(content, '\n');
        return true;
    }
    if (quoting->is_raw || !span_skip(rest, "\\")) {
        buffer_add_span(content, span_take(rest, 1));
        return true;
    }
    uint64_t code;
    if (!take_escape(rest, quoting->is_bytes, &code)) {
        (void)syntax_error(lexer, start, "this is not an escape sequence");
        return error_hint(lexer->err, "write \\\\ for a backslash, or use a raw string: r'...'");
    }
    if (quoting->is_bytes)
        buffer_add_char(content, (char)code);
    else
        buffer_add_utf8(content, (uint32_t)code);
    return true;
}

/* Leaves *rest alone unless a string starts there. */
static bool take_opening_quote(struct span *rest, struct quoting *ret)
{
    struct span ahead = *rest;
    struct quoting quoting = {.is_bytes = span_skip(&ahead, "b") || span_skip(&ahead, "B")};
    quoting.is_raw = span_skip(&ahead, "r") || span_skip(&ahead, "R");
    char quote = span_at(ahead, 0);
    if (!is_one_of(quote, "'\""))
        return false;

    size_t length = span_at(ahead, 1) == quote && span_at(ahead, 2) == quote ? 3 : 1;
    memset(quoting.delimiter, quote, length);
    span_take(&ahead, length);
    *rest = ahead;
    *ret = quoting;
    return true;
}

static bool read_string(struct cel_lexer *lexer, const struct quoting *quoting)
{
    AUTO_BUFFER content = {0};
    bool is_one_line = quoting->delimiter[1] == '\0';
    while (!span_skip(&lexer->rest, quoting->delimiter)) {
        if (!lexer->rest.length || (is_one_line && is_one_of(lexer->rest.data[0], "\r\n")))
            return syntax_error(lexer, lexer->token.source.data, "the string has no closing quote");
        if (!read_string_part(lexer, quoting, &content))
            return false;
    }
    struct span text = {cel_pool_copy(lexer->pool, content.data, content.length), content.length};
    return accept_literal(lexer, quoting->is_bytes ? bytes_value(text) : string_value(text));
}

static bool read_word(struct cel_lexer *lexer)
{
    struct span word = span_take_while(&lexer->rest, LETTERS DIGITS "_");
    if (span_is(word, "true") || span_is(word, "false"))
        return accept_literal(lexer, bool_value(span_is(word, "true")));
    if (span_is(word, "null"))
        return accept_literal(lexer, (struct cel_value){.kind = KIND_NULL});
    lexer->token.kind = span_is(word, "in") ? TOKEN_SYMBOL : TOKEN_WORD;
    return true;
}

static bool read_quoted_word(struct cel_lexer *lexer)
{
    if (!span_take_while(&lexer->rest, LETTERS DIGITS "_.-/ ").length ||
        !span_skip(&lexer->rest, "`"))
        return syntax_error(lexer, lexer->rest.data,
                            "a name in backquotes holds letters, digits, spaces and _ . - /");
    lexer->token.kind = TOKEN_QUOTED_WORD;
    return true;
}

static bool read_symbol(struct cel_lexer *lexer)
{
    static const char *const pairs[] = {"==", "!=", "<=", ">=", "&&", "||"};
    lexer->token.kind = TOKEN_SYMBOL;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (span_skip(&lexer->rest, pairs[i]))
            return true;

    struct span character = span_take_character(&lexer->rest);
    char first = character.data[0];
    if (is_one_of(first, "()[]{}.,:?+-*/%!<>"))
        return true;
    if (iscntrl((unsigned char)first))
        return syntax_error(lexer, character.data, "unexpected control character");
    (void)syntax_error(lexer, character.data, "unexpected '%.*s'", SPAN_FORMAT(character));
    if (is_one_of(first, "=&|"))
        return error_hint(lexer->err, "did you mean '%c%c'?", first, first);
    return false;
}

static bool read_token(struct cel_lexer *lexer)
{
    char first = span_at(lexer->rest, 0);
    struct quoting quoting;
    if (take_opening_quote(&lexer->rest, &quoting))
        return read_string(lexer, &quoting);
    if (is_one_of(span_at(lexer->rest, first == '.'), DIGITS))
        return read_number(lexer);
    if (is_one_of(first, LETTERS "_"))
        return read_word(lexer);
    if (span_skip(&lexer->rest, "`"))
        return read_quoted_word(lexer);
    return read_symbol(lexer);
}

bool cel_lexer_advance(struct cel_lexer *lexer)
{
    lexer->previous_end = lexer->rest.data;
    skip_blanks_and_comments(&lexer->rest);
    lexer->token = (struct cel_token){.kind = TOKEN_END, .source = {lexer->rest.data, 0}};
    if (lexer->rest.length && !read_token(lexer))
        return false;
    lexer->token.source = span_between(lexer->token.source.data, lexer->rest.data);
    return true;
}
