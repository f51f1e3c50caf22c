/* Recording what a run has read of other stacks, so that they do not delete it. */
#include "base/json.h"
#include "engine/run/run.h"

static void add_label(json_t *by_stack, const char *stack, const char *label)
{
    if (!json_object_get(by_stack, stack))
        json_object_set_new(by_stack, stack, json_array());
    json_strings_add(json_object_get(by_stack, stack), label);
}

static void add_labels(json_t *by_stack, const char *stack, const json_t *labels)
{
    for (size_t i = 0; i < json_array_size(labels); i++)
        add_label(by_stack, stack, json_string_value(json_array_get(labels, i)));
}

void run_note_read_object(struct run *run, const char *stack, const char *label)
{
    add_label(run->read_objects, stack, label);
}

/* Sorted, so that the header does not change with the order in which nodes happened to run. */
static void put_reads(json_t *header, const json_t *by_stack)
{
    json_auto_t *names = json_keys_sorted(by_stack);
    json_auto_t *stored_names = json_strings_sorted(json_object_get(header, "reads"));
    if (!json_equal(names, stored_names))
        json_put(header, "reads", json_is_blank(names) ? NULL : TAKE(names));

    json_auto_t *objects = json_object();
    const char *name;
    json_t *labels;
    json_object_foreach ((json_t *)by_stack, name, labels)
        if (json_array_size(labels) > 1 || !json_strings_have(labels, READS_WHOLE_STACK))
            json_object_set_new(objects, name, json_strings_sorted(labels));
    json_put(header, "readsObjects", json_is_blank(objects) ? NULL : TAKE(objects));
}

void run_record_reads(struct run *run, bool is_complete)
{
    json_auto_t *by_stack = json_deep_copy(run->read_objects);
    for (size_t i = 0; i < json_array_size(run->reads); i++)
        add_label(by_stack, json_string_value(json_array_get(run->reads, i)), READS_WHOLE_STACK);

    const json_t *stored = is_complete ? NULL : json_object_get(run->state.header, "reads");
    for (size_t i = 0; i < json_array_size(stored); i++) {
        const char *name = json_string_value(json_array_get(stored, i));
        json_auto_t *labels = header_reads_of(run->state.header, name);
        add_labels(by_stack, name, labels);
    }
    put_reads(run->state.header, by_stack);
}
