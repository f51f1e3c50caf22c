/* Recursive descent. A function that returns a node returns NULL once an error is recorded. */
#include "graph/cel/lexer.h"
#include "graph/cel/limits.h"
#include "graph/cel/macro.h"

/* No type or variable has a longer dotted name, and this keeps long chains of fields linear. */
enum { LONGEST_DOTTED_NAME = 64 };

struct parser {
    struct cel_lexer lexer;
    unsigned depth;
};

struct children {
    struct cel_node **nodes;
    size_t count;
};

static struct cel_node *parse_expression(struct parser *parser);

static void children_release(struct children *children)
{
    free((void *)children->nodes);
}

static bool children_add(struct children *children, struct cel_node *node)
{
    *APPEND(children->nodes, children->count) = node;
    return node != NULL;
}

static const char *here(const struct parser *parser)
{
    return parser->lexer.token.source.data;
}

static bool is_at(const struct parser *parser, const char *symbol)
{
    return parser->lexer.token.kind == TOKEN_SYMBOL && span_is(parser->lexer.token.source, symbol);
}

static bool advance(struct parser *parser)
{
    return cel_lexer_advance(&parser->lexer);
}

static bool unexpected(struct parser *parser, const char *wanted)
{
    struct cel_lexer *lexer = &parser->lexer;
    if (lexer->token.kind == TOKEN_END)
        return syntax_error(lexer, here(parser), "expected %s, but the expression ends", wanted);
    if (lexer->token.kind == TOKEN_LITERAL)
        return syntax_error(lexer, here(parser), "expected %s, not a literal", wanted);
    return syntax_error(lexer, here(parser), "expected %s, not '%.*s'", wanted,
                        SPAN_FORMAT(lexer->token.source));
}

static bool expect(struct parser *parser, const char *symbol)
{
    if (is_at(parser, symbol))
        return advance(parser);
    AUTO_FREE char *wanted = text_format("'%s'", symbol);
    return unexpected(parser, wanted);
}

/* Moves past the symbol if it is there. False only on an error. */
static bool allow(struct parser *parser, const char *symbol, bool *was_there)
{
    *was_there = is_at(parser, symbol);
    return !*was_there || advance(parser);
}

static struct cel_node *too_deep(struct parser *parser)
{
    parser->lexer.error_place = here(parser);
    error_format(parser->lexer.err, ERROR_LIMIT, "the expression nests more than %d levels deep",
                 CEL_MAX_NESTING);
    return NULL;
}

/* Copies `node` and its children's addresses into the pool. It began at `start` and ends with the
 * last token that was consumed. */
static struct cel_node *finish(struct parser *parser, const char *start, struct cel_node node)
{
    struct cel_pool *pool = parser->lexer.pool;
    struct cel_node **children = node.children;
    if (node.child_count)
        node.children = (struct cel_node **)cel_pool_allocate(pool, node.child_count,
                                                              sizeof(struct cel_node *));
    for (size_t i = 0; i < node.child_count; i++) {
        node.children[i] = children[i];
        if (children[i]->height >= node.height)
            node.height = children[i]->height + 1;
    }
    if (node.height > CEL_MAX_NESTING)
        return too_deep(parser);

    node.source = span_between(start, parser->lexer.previous_end);
    if (!node.anchor)
        node.anchor = start;
    struct cel_node *kept = cel_pool_allocate(pool, 1, sizeof *kept);
    *kept = node;
    return kept;
}

static struct cel_node *finish_call(struct parser *parser, const char *start, struct cel_node call)
{
    struct cel_node *node = finish(parser, start, call);
    return node && cel_resolve_call(&parser->lexer, node) ? node : NULL;
}

static const char *take_name(struct parser *parser)
{
    struct span word = parser->lexer.token.source;
    if (word.length > CEL_MAX_NAME_BYTES) {
        parser->lexer.error_place = word.data;
        error_format(parser->lexer.err, ERROR_LIMIT, "the name is longer than %d bytes",
                     CEL_MAX_NAME_BYTES);
        return NULL;
    }
    if (parser->lexer.token.kind == TOKEN_QUOTED_WORD)
        word = (struct span){word.data + 1, word.length - 2};
    return advance(parser) ? cel_pool_copy(parser->lexer.pool, word.data, word.length) : NULL;
}

/* The current token is the "(". `call` has all but its children. */
static struct cel_node *parse_call(struct parser *parser, struct cel_node *receiver,
                                   struct cel_node call)
{
    CLEANUP(children_release) struct children children = {0};
    if (receiver)
        children_add(&children, receiver);
    if (!advance(parser))
        return NULL;
    for (bool has_more = !is_at(parser, ")"); has_more;)
        if (!children_add(&children, parse_expression(parser)) || !allow(parser, ",", &has_more))
            return NULL;
    if (!expect(parser, ")"))
        return NULL;

    call.kind = NODE_CALL;
    call.has_receiver = receiver != NULL;
    call.children = children.nodes;
    call.child_count = children.count;
    return finish_call(parser, receiver ? receiver->source.data : call.anchor, call);
}

static bool parse_entry(struct parser *parser, enum cel_node_kind kind, struct children *children)
{
    bool is_optional;
    if (!allow(parser, "?", &is_optional))
        return false;
    if (kind == NODE_MAP &&
        (!children_add(children, parse_expression(parser)) || !expect(parser, ":")))
        return false;

    struct cel_node *value = parse_expression(parser);
    if (value)
        value->is_optional_entry = is_optional;
    return children_add(children, value);
}

static struct cel_node *parse_collection(struct parser *parser, enum cel_node_kind kind,
                                         const char *closer)
{
    CLEANUP(children_release) struct children children = {0};
    const char *start = here(parser);
    if (!advance(parser))
        return NULL;
    for (bool has_more = true; has_more && !is_at(parser, closer);)
        if (!parse_entry(parser, kind, &children) || !allow(parser, ",", &has_more))
            return NULL;
    if (!expect(parser, closer))
        return NULL;
    struct cel_node node = {
        .kind = kind, .children = children.nodes, .child_count = children.count};
    return finish(parser, start, node);
}

/* `minus` is where the sign before a number stands, or NULL. */
static struct cel_node *parse_literal(struct parser *parser, const char *minus)
{
    const char *start = minus ? minus : here(parser);
    struct cel_value literal = parser->lexer.token.literal;
    if (literal.kind == KIND_DOUBLE && minus)
        literal.real = -literal.real;
    if (literal.kind == KIND_INT &&
        __builtin_mul_overflow(literal.natural, minus ? -1 : 1, &literal.integer)) {
        (void)syntax_error(&parser->lexer, start, "the number is too large for an int");
        return NULL;
    }
    if (!advance(parser))
        return NULL;
    return finish(parser, start, (struct cel_node){.kind = NODE_LITERAL, .literal = literal});
}

static bool is_at_name(struct parser *parser)
{
    struct cel_token token = parser->lexer.token;
    if (token.kind != TOKEN_WORD)
        return unexpected(parser, "a value");
    if (cel_is_reserved_word(token.source))
        return syntax_error(&parser->lexer, here(parser), "'%.*s' is a reserved word",
                            SPAN_FORMAT(token.source));
    return true;
}

static struct cel_node *parse_name(struct parser *parser)
{
    struct cel_node node = {.kind = NODE_NAME, .anchor = here(parser)};
    if (!allow(parser, ".", &node.is_global) || !is_at_name(parser))
        return NULL;
    node.name = take_name(parser);
    if (!node.name)
        return NULL;
    return is_at(parser, "(") ? parse_call(parser, NULL, node) : finish(parser, node.anchor, node);
}

static struct cel_node *parse_primary(struct parser *parser)
{
    if (parser->lexer.token.kind == TOKEN_LITERAL)
        return parse_literal(parser, NULL);
    if (is_at(parser, "["))
        return parse_collection(parser, NODE_LIST, "]");
    if (is_at(parser, "{"))
        return parse_collection(parser, NODE_MAP, "}");
    if (!is_at(parser, "("))
        return parse_name(parser);

    const char *start = here(parser);
    struct cel_node *inner = advance(parser) ? parse_expression(parser) : NULL;
    if (!inner || !expect(parser, ")"))
        return NULL;
    inner->source = span_between(start, parser->lexer.previous_end);
    return inner;
}

static const char *dotted_name(struct parser *parser, const struct cel_node *operand,
                               const char *field)
{
    const char *prefix = operand->kind == NODE_SELECT ? operand->dotted_name : NULL;
    if (operand->kind == NODE_NAME)
        prefix = operand->name;
    if (!prefix || strlen(prefix) + strlen(field) >= LONGEST_DOTTED_NAME)
        return NULL;
    return cel_pool_adopt(parser->lexer.pool, text_format("%s.%s", prefix, field), 0, free);
}

/* The current token is the ".". */
static struct cel_node *parse_member(struct parser *parser, struct cel_node *operand)
{
    struct cel_node node = {.kind = NODE_SELECT, .children = &operand, .child_count = 1};
    if (!advance(parser) || !allow(parser, "?", &node.is_optional))
        return NULL;
    struct cel_token token = parser->lexer.token;
    if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED_WORD) {
        unexpected(parser, "a field's name");
        return NULL;
    }
    node.anchor = here(parser);
    node.name = take_name(parser);
    if (!node.name)
        return NULL;
    if (is_at(parser, "(") && token.kind == TOKEN_WORD && !node.is_optional)
        return parse_call(parser, operand, node);
    node.dotted_name = node.is_optional ? NULL : dotted_name(parser, operand, node.name);
    return finish(parser, operand->source.data, node);
}

/* The current token is the "[". */
static struct cel_node *parse_index(struct parser *parser, struct cel_node *operand)
{
    struct cel_node *children[] = {operand, NULL};
    struct cel_node node = {
        .kind = NODE_INDEX, .anchor = here(parser), .children = children, .child_count = 2};
    if (!advance(parser) || !allow(parser, "?", &node.is_optional))
        return NULL;
    children[1] = parse_expression(parser);
    return children[1] && expect(parser, "]") ? finish(parser, operand->source.data, node) : NULL;
}

static struct cel_node *parse_suffixes(struct parser *parser, struct cel_node *node)
{
    while (node && (is_at(parser, ".") || is_at(parser, "[")))
        node = is_at(parser, ".") ? parse_member(parser, node) : parse_index(parser, node);
    return node;
}

static struct cel_node *descend(struct parser *parser, struct cel_node *(*parse)(struct parser *))
{
    if (parser->depth > CEL_MAX_NESTING)
        return too_deep(parser);
    parser->depth++;
    struct cel_node *node = parse(parser);
    parser->depth--;
    return node;
}

static struct cel_node *finish_operator(struct parser *parser, const char *name, const char *anchor,
                                        struct cel_node **operands, size_t count)
{
    if (!operands[count - 1])
        return NULL;
    struct cel_node node = {.kind = NODE_CALL,
                            .name = name,
                            .anchor = anchor,
                            .children = operands,
                            .child_count = count};
    return finish_call(parser, count == 1 ? anchor : operands[0]->source.data, node);
}

static struct cel_node *parse_unary(struct parser *parser)
{
    bool is_minus = is_at(parser, "-");
    if (!is_minus && !is_at(parser, "!"))
        return parse_suffixes(parser, parse_primary(parser));

    const char *start = here(parser);
    if (!advance(parser))
        return NULL;
    enum cel_kind literal = parser->lexer.token.literal.kind;
    if (is_minus && (literal == KIND_INT || literal == KIND_DOUBLE))
        return parse_suffixes(parser, parse_literal(parser, start));
    struct cel_node *operand = descend(parser, parse_unary);
    return finish_operator(parser, is_minus ? "-" : "!", start, &operand, 1);
}

static const struct binary_operator {
    const char *symbol;
    int precedence;
} binary_operators[] = {{"||", 1}, {"&&", 2}, {"==", 3}, {"!=", 3}, {"<", 3}, {"<=", 3}, {">", 3},
                        {">=", 3}, {"in", 3}, {"+", 4},  {"-", 4},  {"*", 5}, {"/", 5},  {"%", 5}};

static const struct binary_operator *binary_operator_here(const struct parser *parser)
{
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
        if (is_at(parser, binary_operators[i].symbol))
            return &binary_operators[i];
    return NULL;
}

/* Takes the operators that bind more tightly than `precedence`. */
static struct cel_node *parse_binary(struct parser *parser, int precedence)
{
    struct cel_node *left = parse_unary(parser);
    while (left) {
        const struct binary_operator *next = binary_operator_here(parser);
        if (!next || next->precedence <= precedence)
            break;
        const char *anchor = here(parser);
        struct cel_node *right = advance(parser) ? parse_binary(parser, next->precedence) : NULL;
        left = finish_operator(parser, next->symbol, anchor, (struct cel_node *[]){left, right}, 2);
    }
    return left;
}

static struct cel_node *parse_choice(struct parser *parser)
{
    struct cel_node *operands[3] = {parse_binary(parser, 0)};
    if (!operands[0] || !is_at(parser, "?"))
        return operands[0];

    const char *anchor = here(parser);
    operands[1] = advance(parser) ? parse_binary(parser, 0) : NULL;
    operands[2] = operands[1] && expect(parser, ":") ? parse_expression(parser) : NULL;
    return finish_operator(parser, "?:", anchor, operands, 3);
}

static struct cel_node *parse_expression(struct parser *parser)
{
    return descend(parser, parse_choice);
}

static bool parse_whole(struct parser *parser, struct cel_program *program)
{
    if (!span_is_utf8(parser->lexer.rest))
        return syntax_error(&parser->lexer, program->text, "the expression is not UTF-8 text");
    program->root = advance(parser) ? parse_expression(parser) : NULL;
    return program->root &&
           (parser->lexer.token.kind == TOKEN_END || unexpected(parser, "an operator"));
}

bool cel_parse(const char *text, size_t length, struct cel_program **ret, size_t *offset,
               struct error *err)
{
    if (length > CEL_MAX_TEXT_BYTES) {
        *offset = 0;
        return error_set(err, ERROR_LIMIT, "the expression is longer than %d bytes",
                         CEL_MAX_TEXT_BYTES);
    }
    CLEANUP(cel_program_free_at) struct cel_program *program = NEW(struct cel_program);
    program->text = cel_pool_copy(&program->pool, text, length);

    struct parser parser = {
        .lexer = {.pool = &program->pool, .rest = {program->text, length}, .err = err}};
    if (!parse_whole(&parser, program)) {
        *offset = (size_t)(parser.lexer.error_place - program->text);
        return false;
    }
    cel_collect_references(program);
    *ret = TAKE(program);
    return true;
}

void cel_program_free(struct cel_program *program)
{
    if (!program)
        return;
    cel_pool_release(&program->pool);
    free(program->references);
    free(program);
}

const char *cel_program_text(const struct cel_program *program)
{
    return program->text;
}
