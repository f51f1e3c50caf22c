/* Parses, checks and evaluates any text, against variables that hold every kind of placeholder. */
#include "base/json.h"
#include "base/placeholder.h"
#include "graph/cel/cel.h"

#include <string.h>

/* Starts with a noncharacter, which an expression is unlikely to spell by chance. */
#define SECRET_MARK "\xEF\xB7\xAF"
#define SECRET SECRET_MARK "hunter2"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static json_t *make_schema(void)
{
    return json_pack("{s:s, s:b, s:{s:{s:s}, s:{s:s, s:s}, s:{s:s, s:s}, s:{s:s, s:s}}}", "type",
                     "object", "x-kubernetes-preserve-unknown-fields", true, "properties", "n",
                     "type", "number", "b", "type", "string", "format", "byte", "t", "type",
                     "string", "format", "date-time", "set", "type", "array",
                     "x-kubernetes-list-type", "set");
}

static json_t *make_value(void)
{
    json_auto_t *secret = json_string(SECRET);
    return json_pack("{s:i, s:s, s:s, s:[i,i], s:o, s:o, s:[s,o,o], s:{s:n}}", "n", 1, "b",
                     "YQ==", "t", "2020-01-01T00:00:00Z", "set", 1, 2, "s", secret_new(secret), "u",
                     unknown_new("${u}"), "l", "x", secret_new(secret), unknown_new("${u}"), "m",
                     "k");
}

/* `a` is typed, `d` is dynamic and `p` is provisional. */
static bool find_variable(void *context, const char *name, struct cel_variable *ret)
{
    *ret = *(const struct cel_variable *)context;
    if (text_equal(name, "d"))
        ret->schema = NULL;
    ret->is_provisional = text_equal(name, "p");
    return text_equal(name, "a") || text_equal(name, "d") || ret->is_provisional;
}

static void check(const struct cel_program *program, const struct cel_scope *scope, size_t size)
{
    json_auto_t *errors = json_array();
    json_auto_t *type = cel_check(program, scope, errors);
    for (size_t i = 0; i < json_array_size(errors); i++)
        require((size_t)json_integer_value(json_at(json_array_get(errors, i), "offset")) < size);

    struct error err;
    /* Whatever fits a field of any type also fits one of its own type. */
    require(!cel_is_assignable(type, NULL, &err) || cel_is_assignable(type, type, &err));
}

/* What a user would see of the outcome. The caller frees it. */
static char *evaluate(const struct cel_program *program, const struct cel_scope *scope)
{
    json_auto_t *result = NULL;
    struct error err;
    enum cel_outcome outcome = cel_evaluate(program, scope, &result, &err);
    require((result != NULL) == (outcome == CEL_VALUE || outcome == CEL_UNKNOWN));
    require((unknown_source(result) != NULL) == (outcome == CEL_UNKNOWN));
    if (outcome == CEL_MISSING || outcome == CEL_ERROR)
        return text_copy(err.message);
    json_auto_t *shown = placeholder_display(result);
    return json_canonical(shown);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(cel_program_free_at) struct cel_program *program = NULL;
    struct error err;
    size_t offset;
    if (!cel_parse((const char *)data, size, &program, &offset, &err)) {
        require(offset <= size);
        return 0;
    }
    json_auto_t *value = make_value();
    json_auto_t *schema = make_schema();
    struct cel_variable variable = {.value = value, .schema = schema};
    struct cel_scope scope = {.find = find_variable, .context = &variable};
    check(program, &scope, size);

    AUTO_FREE char *shown = evaluate(program, &scope);
    require(!strstr(shown, SECRET) || memmem(data, size, SECRET_MARK, strlen(SECRET_MARK)));
    return 0;
}
