/* Which nodes the expressions read: the edges, their order, and any cycle. */
#include "base/json.h"
#include "graph/compile/blueprint.h"
#include "graph/dag.h"
#include "graph/limits.h"

static void add_need(struct node *reader, struct node *source, struct need need)
{
    /* Readers are connected one after the other, so a repeat is always the last entry. */
    if (source->reader_count && source->readers[source->reader_count - 1] == reader->index)
        return;
    *APPEND(source->readers, source->reader_count) = reader->index;
    *APPEND(reader->needs, reader->need_count) = need;
}

/* `reader` is NULL for the outputs. */
static void connect_template(struct blueprint *blueprint, struct node *reader,
                             const struct template *template)
{
    for (size_t i = 0; i < template->field_count; i++) {
        const struct template_field *field = &template->fields[i];
        struct reference_cursor cursor = {.field = field};
        for (const struct cel_reference *reference; (reference = reference_next(&cursor));) {
            const struct node *found = blueprint_node(blueprint, reference->name);
            if (!found) {
                blueprint->reads_aws |= text_equal(reference->name, "aws");
                continue;
            }
            struct node *source = &blueprint->nodes[found->index];
            if (reader)
                add_need(reader, source,
                         (struct need){source->index, template, field, reference_offset(&cursor)});
            if (path_is_within(reference->required_path, "status"))
                *APPEND(source->demands, source->demand_count) =
                    (struct demand){reference->required_path, field, reader};
        }
    }
}

struct cycle_report {
    const struct blueprint *blueprint;
    struct diagnostics *diagnostics;
};

static void report_cycle(void *context, const size_t *vertices, size_t count)
{
    const struct cycle_report *cycle = context;
    const struct node *first = &cycle->blueprint->nodes[vertices[0]];
    json_auto_t *ids = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(ids, json_string(cycle->blueprint->nodes[vertices[i]].id));

    struct error err;
    AUTO_FREE char *path = cycle_text(ids);
    error_format(&err, ERROR_INVALID, "dependency cycle: %s", path);
    error_format_hint(&err, "%s",
                      count == 2 ? "only readyWhen can read the node's own fields"
                                 : "each reads the next; give one of them the value directly");
    for (const struct need *need = first->needs; need < first->needs + first->need_count; need++)
        if (need->node == vertices[1])
            field_place_error(need->template, need->field, need->offset, &err);
    report((struct reporter){cycle->diagnostics, first->origin, first->id}, "", &err);
}

void blueprint_connect(struct blueprint *blueprint, struct diagnostics *diagnostics)
{
    AUTO_DAG dag = {.vertex_count = blueprint->node_count};
    for (size_t i = 0; i < blueprint->node_count; i++) {
        struct node *node = &blueprint->nodes[i];
        connect_template(blueprint, node, &node->body);
        connect_template(blueprint, node, &node->for_each);
        connect_template(blueprint, node, &node->include_when);
        for (size_t n = 0; n < node->need_count; n++)
            dag_add(&dag, i, node->needs[n].node);
    }
    connect_template(blueprint, NULL, &blueprint->outputs);
    connect_template(blueprint, NULL, &blueprint->conditions);

    blueprint->order = dag_order(&dag);
    if (!blueprint->order)
        dag_find_cycles(&dag, LIMIT_ERRORS, report_cycle,
                        &(struct cycle_report){blueprint, diagnostics});
}
