/* Runs the CEL specification's conformance cases, given as files of JSON Lines.
 *
 * It looks at results before they become JSON, which cannot tell an int from a uint. */
#include "base/digest.h"
#include "base/json.h"
#include "graph/cel/collection.h"
#include "graph/cel/compare.h"
#include "graph/cel/evaluate.h"

#include <math.h>
#include <stdio.h>

enum { REQUIRED_PERCENT = 99 };

struct tally {
    size_t passed;
    size_t total;
};

/* A case writes a value as an object whose one key is its type. */
static const char *tag_of(const json_t *tagged)
{
    return json_object_iter_key(json_object_iter((json_t *)tagged));
}

static struct cel_value read_value(struct cel_run *run, const json_t *tagged)
{
    const char *tag = tag_of(tagged);
    const json_t *content = json_object_get(tagged, tag);
    const char *text = json_string_value(content);
    enum cel_kind kind = KIND_NULL;
    AUTO_BUFFER bytes = {0};
    AUTO_LIST list = {0};
    AUTO_MAP map = {0};
    if (!cel_kind_named(tag, &kind))
        return (struct cel_value){.kind = KIND_NULL};

    switch (kind) {
    case KIND_BOOL:
        return bool_value(json_is_true(content));
    case KIND_INT:
        return int_value(strtoll(text, NULL, 10));
    case KIND_UINT:
        return uint_value(strtoull(text, NULL, 10));
    case KIND_DOUBLE:
        return double_value(strtod(text, NULL));
    case KIND_STRING:
        return string_value((struct span){text, json_string_length(content)});
    case KIND_BYTES:
        return base64_decode(text, strlen(text), &bytes) ? cel_take_bytes(run, &bytes)
                                                         : cel_fail(run, "not base64");
    case KIND_LIST:
        for (size_t i = 0; i < json_array_size(content); i++)
            cel_list_add(run, &list, read_value(run, json_array_get(content, i)));
        return cel_list_finish(run, &list);
    case KIND_MAP:
        for (size_t i = 0; i < json_array_size(content); i++) {
            const json_t *pair = json_array_get(content, i);
            cel_map_add(run, &map,
                        (struct cel_entry){read_value(run, json_array_get(pair, 0)),
                                           read_value(run, json_array_get(pair, 1))});
        }
        return cel_map_finish(run, &map);
    default:
        return cel_kind_named(text, &kind) ? type_value(kind) : cel_fail(run, "not a type");
    }
}

/* Stricter than CEL's ==: the types must be the same too. */
static bool is_identical(struct cel_run *run, struct cel_value left, struct cel_value right)
{
    if (left.kind != right.kind)
        return false;
    if (left.kind == KIND_DOUBLE)
        return (isnan(left.real) && isnan(right.real)) ||
               (left.real == right.real && !signbit(left.real) == !signbit(right.real));
    if (left.kind != KIND_LIST && left.kind != KIND_MAP)
        return left.kind != KIND_ERROR && cel_equal(run, left, right).truth;

    bool is_same = cel_size(left) == cel_size(right);
    for (size_t i = 0; is_same && i < cel_size(left); i++) {
        if (left.kind == KIND_LIST) {
            is_same = is_identical(run, cel_list_at(run, left, i), cel_list_at(run, right, i));
            continue;
        }
        struct cel_entry first = cel_map_at(cel_map_open(run, left), i);
        struct cel_entry second = cel_map_at(cel_map_open(run, right), i);
        is_same = is_identical(run, first.key, second.key) &&
                  is_identical(run, first.value, second.value);
    }
    return is_same;
}

static bool find_variable(void *variables, const char *name, struct cel_variable *ret)
{
    ret->value = json_object_get(variables, name);
    return ret->value != NULL;
}

/* Returns why the program failed, or NULL if it gave *ret. */
static const char *run_program(struct cel_run *run, const struct cel_program *program,
                               const json_t *test, struct cel_value *ret)
{
    /* A binding that JSON cannot hold exactly is also given as a local, which hides the variable.
     */
    json_t *variables = run->scope->context;
    const struct cel_local *locals = NULL;
    const char *name;
    json_t *tagged;
    json_object_foreach (json_object_get(test, "bindings"), name, tagged) {
        struct cel_value value = read_value(run, tagged);
        struct cel_value failure;
        json_t *json = cel_export(run, value, &failure);
        json_object_set_new(variables, name, json ? json : json_null());
        if (!json || kind_is_number(value.kind)) {
            struct cel_local *local = cel_pool_allocate(&run->pool, 1, sizeof *local);
            *local = (struct cel_local){.outer = locals, .name = name, .value = value};
            locals = local;
        }
    }
    json_auto_t *errors = json_array();
    if (!json_is_true(json_object_get(test, "unchecked")))
        json_decref(cel_check(program, run->scope, errors));
    if (json_array_size(errors))
        return cel_fail(run, "%s", json_text_at(errors, "[0].message")).error.message;

    *ret = cel_evaluate_node(run, program->root, locals);
    return ret->kind == KIND_ERROR ? ret->error.message : NULL;
}

static bool passes(const json_t *test)
{
    json_auto_t *variables = json_object();
    AUTO_RUN run = {.scope = &(struct cel_scope){.find = find_variable, .context = variables}};
    const json_t *text = json_object_get(test, "expr");
    CLEANUP(cel_program_free_at) struct cel_program *program = NULL;
    struct error err;
    size_t offset;
    struct cel_value result = {0};
    const char *failure =
        cel_parse(json_string_value(text), json_string_length(text), &program, &offset, &err)
            ? run_program(&run, program, test, &result)
            : err.message;

    const json_t *expected = json_object_get(test, "value");
    if (expected ? !failure && is_identical(&run, result, read_value(&run, expected))
                 : failure != NULL)
        return true;
    printf("  miss %s: %s gives %s\n", json_text_at(test, "name"), json_string_value(text),
           failure ? failure : cel_quote(&run, result));
    return false;
}

static bool run_file(const char *path, struct tally *all)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;

    struct tally tally = {0};
    bool is_readable = true;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (is_readable && getline(&line, &capacity, file) > 0) {
        json_auto_t *test = json_loads(line, JSON_ALLOW_NUL, NULL);
        is_readable = json_text_at(test, "expr") != NULL;
        tally.passed += is_readable && passes(test);
        tally.total++;
    }
    fclose(file);
    printf("%-20s %4zu of %4zu\n", basename(path), tally.passed, tally.total);
    all->passed += tally.passed;
    all->total += tally.total;
    return is_readable;
}

int main(int count, char **paths)
{
    struct tally all = {0};
    for (int i = 1; i < count; i++) {
        if (!run_file(paths[i], &all)) {
            fprintf(stderr, "Cannot read the cases in %s\n", paths[i]);
            return EXIT_FAILURE;
        }
    }
    printf("CEL: %zu of %zu cases pass; %d%% must\n", all.passed, all.total, REQUIRED_PERCENT);
    return all.total && all.passed * 100 >= all.total * REQUIRED_PERCENT ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE;
}
