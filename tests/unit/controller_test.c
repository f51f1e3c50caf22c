#include "base/json.h"
#include "base/table.h"
#include "base/text.h"
#include "controller/definition/crd.h"
#include "controller/watch/queue.h"
#include "tests/unit/support/check.h"

static const struct pause NEVER = {0};
static const struct pause BACKING_OFF = {3600 * 1000L, 7200 * 1000L, false};
static const struct pause RESTING = {3600 * 1000L, 3600 * 1000L, false};

static void take(struct queue *queue, const char *expected, struct pause pause)
{
    const char *key = queue_take(queue);
    assert_string_equal(key, expected);
    queue_finish(queue, key, pause);
}

static void keys_come_in_order_and_once(void **state)
{
    struct queue *queue = queue_new();
    const char *const added[] = {"c", "a", "c", "d", "b", "a", "e"};
    for (size_t i = 0; i < COUNT_OF(added); i++)
        queue_add(queue, added[i]);
    const char *const taken[] = {"c", "a", "d", "b", "e"};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        take(queue, taken[i], NEVER);
    assert_int_equal(queue_depth(queue), 0);
    queue_close(queue);
    assert_null(queue_take(queue));
    queue_free(queue);
}

static void a_key_is_with_one_worker_and_comes_back_if_wanted(void **state)
{
    struct queue *queue = queue_new();
    queue_add(queue, "a");
    const char *busy = queue_take(queue);
    queue_add(queue, "a");
    queue_add(queue, "b");
    take(queue, "b", NEVER);
    queue_finish(queue, busy, BACKING_OFF);
    assert_int_equal(queue_depth(queue), 1);
    take(queue, "a", NEVER);
    queue_free(queue);
}

static void only_keys_that_back_off_are_hastened(void **state)
{
    struct queue *queue = queue_new();
    queue_add(queue, "resting");
    queue_add(queue, "failing");
    take(queue, "resting", RESTING);
    take(queue, "failing", BACKING_OFF);
    assert_int_equal(queue_depth(queue), 0);
    queue_hasten(queue);
    assert_int_equal(queue_depth(queue), 1);
    take(queue, "failing", NEVER);
    queue_add(queue, "resting");
    take(queue, "resting", NEVER);
    queue_free(queue);
}

static void a_table_agrees_with_an_array(void **state)
{
    enum { KEYS = 300 };
    char keys[KEYS][12];
    bool is_in[KEYS] = {0};
    for (int i = 0; i < KEYS; i++)
        (void)snprintf(keys[i], sizeof(keys[i]), "%d", i);

    struct table table = {0};
    unsigned seed = 1;
    for (int step = 0; step < 20000; step++) {
        int at = rand_r(&seed) % KEYS;
        assert_ptr_equal(table_get(&table, keys[at]), is_in[at] ? keys[at] : NULL);
        is_in[at] = rand_r(&seed) % 2;
        if (is_in[at])
            table_put(&table, keys[at], keys[at]);
        else
            table_remove(&table, keys[at]);
    }
    table_release(&table);
}

static void plurals_are_kros(void **state)
{
    static const char *const pairs[][2] = {
        {"WebApp", "webapps"},    {"Policy", "policies"},   {"Gateway", "gateways"},
        {"Ingress", "ingresses"}, {"Redis", "redis"},       {"Sandbox", "sandboxes"},
        {"Repo", "repoes"},       {"Index", "indices"},     {"Cache", "caches"},
        {"Status", "statuses"},   {"Metadata", "metadata"}, {"Postgres", "postgres"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        AUTO_FREE char *plural = crd_plural(pairs[i][0]);
        assert_string_equal(plural, pairs[i][1]);
    }
}

static json_t *crd_with(const char *section, const char *schema)
{
    AUTO_FREE char *text = text_format("{'spec': {'versions': [{'schema': {'openAPIV3Schema':"
                                       " {'properties': {'%s': %s}}}}]}}",
                                       section, schema);
    return parse_json(text);
}

static void breaking_changes_are_named(void **state)
{
    static const char *const cases[][4] = {
        {"spec", "{'type': 'string'}", "{'type': 'integer'}",
         "spec changes from string to integer"},
        {"spec", "{'properties': {'a': {}}}", "{}", "spec.a is removed"},
        {"spec", "{}", "{'properties': {'a': {}}, 'required': ['a']}", "spec.a becomes required"},
        {"spec", "{}", "{'properties': {'a': {'default': 1}}, 'required': ['a']}", ""},
        {"spec", "{'properties': {'a': {'default': 1}}, 'required': ['a']}",
         "{'properties': {'a': {}}, 'required': ['a']}",
         "spec.a is required and loses its default"},
        {"spec", "{'enum': [1, 2]}", "{'enum': [1, 3]}", "spec no longer allows 2"},
        {"spec", "{'enum': [1], 'pattern': 'a', 'maximum': 1}", "{'maximum': 2}", ""},
        {"spec", "{'items': {}}", "{'items': {'pattern': 'a'}}", "spec gets a new pattern"},
        {"spec", "{'minLength': 1}", "{'minLength': 2}", "spec gets a tighter minLength"},
        {"spec", "{}", "{'maxItems': 9}", "spec gains a maxItems"},
        {"status", "{}", "{'type': 'string'}", ""},
        {"status", "{'type': 'array'}", "{'type': 'string'}",
         "status changes from array to string"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *old = crd_with(cases[i][0], cases[i][1]);
        json_auto_t *new = crd_with(cases[i][0], cases[i][2]);
        json_auto_t *changes = crd_breaking_changes(old, new);
        AUTO_FREE char *text = json_strings_join(changes, "; ");
        assert_string_equal(text, cases[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_come_in_order_and_once),
        cmocka_unit_test(a_key_is_with_one_worker_and_comes_back_if_wanted),
        cmocka_unit_test(only_keys_that_back_off_are_hastened),
        cmocka_unit_test(a_table_agrees_with_an_array),
        cmocka_unit_test(plurals_are_kros),
        cmocka_unit_test(breaking_changes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
