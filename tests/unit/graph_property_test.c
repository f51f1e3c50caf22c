/* Random graphs, with every kind of edge, against a plain model of what they mean. */
#include "tests/unit/support/compiled.h"

#include <string.h>

enum { NODES = 9, ROUNDS = 400 };
enum edge { NO_EDGE, EXPRESSION, REFERENCE, DEPENDS_ON };

struct model {
    enum edge edges[NODES][NODES]; /* [from][to] */
    bool is_excluded[NODES];
    bool is_skipped[NODES];
};

static unsigned seed;

static size_t pick(size_t count)
{
    return (size_t)rand_r(&seed) % count;
}

/* Edges mostly follow a shuffled order, so that some graphs have a cycle and most have none. */
static struct model random_model(void)
{
    struct model model = {0};
    size_t ranks[NODES];
    for (size_t i = 0; i < NODES; i++) {
        ranks[i] = pick(100);
        model.is_skipped[i] = model.is_excluded[i] = !pick(10);
    }
    for (size_t from = 0; from < NODES; from++)
        for (size_t to = 0; to < NODES; to++)
            if (from != to && !pick(ranks[from] > ranks[to] ? 3 : 50))
                model.edges[from][to] = (enum edge)(1 + pick(3));

    for (size_t pass = 0; pass < NODES; pass++)
        for (size_t from = 0; from < NODES; from++)
            for (size_t to = 0; to < NODES; to++)
                model.is_skipped[from] |=
                    model.edges[from][to] == EXPRESSION && model.is_skipped[to];
    return model;
}

/* A cycle of expressions is refused even among skipped nodes; other edges need a manifest. */
static bool has_cycle(const struct model *model)
{
    bool reaches[NODES][NODES];
    for (size_t from = 0; from < NODES; from++)
        for (size_t to = 0; to < NODES; to++)
            reaches[from][to] =
                model->edges[from][to] == EXPRESSION ||
                (model->edges[from][to] && !model->is_skipped[from] && !model->is_skipped[to]);
    bool found = false;
    for (size_t via = 0; via < NODES; via++)
        for (size_t from = 0; from < NODES; from++) {
            for (size_t to = 0; to < NODES; to++)
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
            found |= reaches[from][from];
        }
    return found;
}

static char *targets(const struct model *model, size_t from, enum edge edge)
{
    AUTO_BUFFER text = {0};
    for (size_t to = 0; to < NODES; to++)
        if (model->edges[from][to] == edge)
            buffer_printf(&text, edge == EXPRESSION ? "'${n%zu.status.id}'," : "n%zu,", to);
    return buffer_take(&text);
}

static char *text_of(const struct model *model)
{
    AUTO_BUFFER nodes = {0};
    for (size_t i = 0; i < NODES; i++) {
        AUTO_FREE char *read = targets(model, i, EXPRESSION);
        AUTO_FREE char *named = targets(model, i, REFERENCE);
        AUTO_FREE char *awaited = targets(model, i, DEPENDS_ON);
        buffer_printf(&nodes,
                      NODE_OF("n%zu", THING_TYPE,
                              "name: n%zu, annotations: {stackctl.dev/depends-on: '%s'}",
                              "spec: {reads: [%s], needs: [%s]}", "includeWhen: ['${%s}']"),
                      i, i, awaited, read, named, model->is_excluded[i] ? "false" : "true");
    }
    return text_format(GRAPH("%s"), nodes.data);
}

static size_t index_of(const struct item *item)
{
    return strtoul(item->key + 1, NULL, 10);
}

static void check_item(const struct model *model, const struct item *item, const bool *is_settled)
{
    size_t from = index_of(item), count = 0;
    assert_int_equal(item->type, model->is_skipped[from] ? ITEM_SKIPPED : ITEM_OBJECT);
    for (size_t to = 0; item->manifest && to < NODES; to++) {
        if (!model->edges[from][to] || model->is_skipped[to])
            continue;
        AUTO_FREE char *key = text_format("n%zu", to);
        assert_true(is_settled[to] && json_strings_have(item->dependencies, key));
        count++;
    }
    assert_int_equal(json_array_size(item->dependencies), count);
}

/* No node may be held back once all that it rests on is settled. */
static void check_none_is_late(const struct model *model, const bool *has_come,
                               const bool *is_settled)
{
    for (size_t from = 0; from < NODES; from++) {
        bool is_due = true;
        for (size_t to = 0; to < NODES; to++)
            is_due &= !model->edges[from][to] || is_settled[to] || model->is_skipped[to];
        assert_true(has_come[from] || !is_due);
    }
}

static void settle_in_random_order(const struct model *model, struct expansion *expansion)
{
    struct item *open[NODES];
    bool has_come[NODES] = {0}, is_settled[NODES] = {0};
    size_t open_count = 0;
    for (;;) {
        for (struct item *item; (item = expansion_next(expansion));) {
            assert_false(has_come[index_of(item)]);
            has_come[index_of(item)] = true;
            check_item(model, item, is_settled);
            if (item->manifest)
                open[open_count++] = item;
        }
        check_none_is_late(model, has_come, is_settled);
        if (!open_count)
            return;
        size_t chosen = pick(open_count);
        is_settled[index_of(open[chosen])] = true;
        settle_with_id(expansion, open[chosen]);
        open[chosen] = open[--open_count];
    }
}

static void expansions_follow_the_model(void **state)
{
    size_t cyclic = 0;
    for (unsigned round = 1; round <= ROUNDS; round++) {
        seed = round;
        struct model model = random_model();
        AUTO_FREE char *text = text_of(&model);
        AUTO_COMPILED compiled = compile_with(text, (struct project_options){0});
        AUTO_FREE char *errors = errors_text(compiled.errors);
        if (has_cycle(&model) ? !strstr(errors, "dependency cycle") : *errors != '\0')
            fail_msg("seed %u:\n%s%s", round, text, errors);
        if (compiled.expansion)
            settle_in_random_order(&model, compiled.expansion);
        cyclic += !compiled.expansion;
    }
    assert_in_range(cyclic, ROUNDS / 20, ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expansions_follow_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
