/* Puts each stack after those whose outputs it reads. */
#include "graph/compile/internal.h"
#include "graph/dag.h"
#include "graph/limits.h"

static void report_stack(const struct stack *stack, struct error *err,
                         struct diagnostics *diagnostics)
{
    error_place(err, stack->where);
    diagnostics_add(diagnostics, error_to_json(err));
}

struct cycle_report {
    const struct project *project;
    struct diagnostics *diagnostics;
};

static void report_cycle(void *context, const size_t *vertices, size_t count)
{
    const struct cycle_report *cycle = context;
    json_auto_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, json_string(cycle->project->stacks[vertices[i]]->name));
    AUTO_FREE char *path = cycle_text(names);
    struct error err;
    error_format(&err, ERROR_INVALID, "stacks read each other's outputs in a cycle: %s", path);
    report_stack(cycle->project->stacks[vertices[0]], &err, cycle->diagnostics);
}

/* name -> index */
static json_t *index_stacks(const struct project *project, struct diagnostics *diagnostics)
{
    json_t *indexes = json_object();
    for (size_t i = 0; i < project->stack_count; i++) {
        const struct stack *stack = project->stacks[i];
        struct error err;
        if (json_object_get(indexes, stack->name)) {
            error_format(&err, ERROR_INVALID, "the stack %s is given twice", stack->name);
            report_stack(stack, &err, diagnostics);
        }
        json_object_set_new(indexes, stack->name, json_integer((json_int_t)i));
    }
    return indexes;
}

void project_order_stacks(struct project *project, struct diagnostics *diagnostics)
{
    json_auto_t *indexes = index_stacks(project, diagnostics);
    AUTO_DAG dag = {.vertex_count = project->stack_count};
    for (size_t i = 0; i < project->stack_count; i++) {
        const json_t *sources = project->stacks[i]->reads_stacks;
        for (size_t s = 0; s < json_array_size(sources); s++) {
            const json_t *index =
                json_object_get(indexes, json_string_value(json_array_get(sources, s)));
            if (index)
                dag_add(&dag, i, (size_t)json_integer_value(index));
        }
    }
    if (!dag.edge_count)
        return;
    AUTO_FREE size_t *order = dag_order(&dag);
    if (!order) {
        dag_find_cycles(&dag, LIMIT_ERRORS, report_cycle,
                        &(struct cycle_report){project, diagnostics});
        return;
    }
    struct stack **ordered = NULL;
    for (size_t count = 0; count < project->stack_count;) {
        struct stack *next = project->stacks[order[count]];
        *APPEND(ordered, count) = next;
    }
    free((void *)project->stacks);
    project->stacks = ordered;
}
