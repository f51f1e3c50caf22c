#include "graph/dag.h"

#include "base/lock.h"

#include <igraph.h>

/* igraph keeps its error state in globals. */
static pthread_mutex_t igraph_mutex = PTHREAD_MUTEX_INITIALIZER;

/* With valid vertices igraph can only run out of memory, which memory.h treats as a kill. */
static void require(igraph_error_t result)
{
    if (result != IGRAPH_SUCCESS)
        abort();
}

static void build(const struct dag *dag, igraph_t *ret)
{
    igraph_set_error_handler(igraph_error_handler_ignore);
    igraph_set_warning_handler(igraph_warning_handler_ignore);

    igraph_vector_int_t ends;
    require(igraph_vector_int_init(&ends, (igraph_integer_t)(2 * dag->edge_count)));
    for (size_t i = 0; i < dag->edge_count; i++) {
        VECTOR(ends)[2 * i] = (igraph_integer_t)dag->edges[i].from;
        VECTOR(ends)[2 * i + 1] = (igraph_integer_t)dag->edges[i].to;
    }
    require(igraph_create(ret, &ends, (igraph_integer_t)dag->vertex_count, IGRAPH_DIRECTED));
    igraph_vector_int_destroy(&ends);
}

/* Leaves room for one more before the numbers if `offset` is 1. */
static size_t *take_numbers(igraph_vector_int_t *vector, size_t offset)
{
    size_t count = (size_t)igraph_vector_int_size(vector);
    size_t *numbers = memory_allocate(count + 1, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[offset + i] = (size_t)VECTOR(*vector)[i];
    igraph_vector_int_destroy(vector);
    return numbers;
}

void dag_add(struct dag *dag, size_t from, size_t to)
{
    *APPEND(dag->edges, dag->edge_count) = (struct dag_edge){from, to};
}

void dag_release(struct dag *dag)
{
    free(TAKE(dag->edges));
    dag->edge_count = 0;
}

size_t *dag_order(const struct dag *dag)
{
    WITH_LOCK(&igraph_mutex);
    igraph_t graph;
    igraph_vector_int_t vertices;
    igraph_bool_t is_acyclic;
    size_t *order = NULL;

    build(dag, &graph);
    require(igraph_is_dag(&graph, &is_acyclic));
    if (is_acyclic) {
        require(igraph_vector_int_init(&vertices, 0));
        require(igraph_topological_sorting(&graph, &vertices, IGRAPH_IN));
        order = take_numbers(&vertices, 0);
    }
    igraph_destroy(&graph);
    return order;
}

size_t *dag_components(const struct dag *dag)
{
    WITH_LOCK(&igraph_mutex);
    igraph_t graph;
    igraph_vector_int_t membership;

    build(dag, &graph);
    require(igraph_vector_int_init(&membership, 0));
    require(igraph_connected_components(&graph, &membership, NULL, NULL, IGRAPH_STRONG));
    igraph_destroy(&graph);
    return take_numbers(&membership, 0);
}

static size_t *cycle_through(const igraph_t *graph, struct dag_edge edge, size_t *count)
{
    WITH_LOCK(&igraph_mutex);
    igraph_vector_int_t way_back;
    require(igraph_vector_int_init(&way_back, 0));
    require(igraph_get_shortest_path(graph, &way_back, NULL, (igraph_integer_t)edge.to,
                                     (igraph_integer_t)edge.from, IGRAPH_OUT));
    *count = (size_t)igraph_vector_int_size(&way_back) + 1;
    size_t *cycle = take_numbers(&way_back, 1);
    cycle[0] = edge.from;
    return cycle;
}

void dag_find_cycles(const struct dag *dag, size_t limit,
                     void (*found)(void *context, const size_t *vertices, size_t count),
                     void *context)
{
    AUTO_FREE size_t *components = dag_components(dag);
    AUTO_FREE bool *is_told = memory_allocate(dag->vertex_count + 1, sizeof *is_told);
    igraph_t graph;
    {
        WITH_LOCK(&igraph_mutex);
        build(dag, &graph);
    }
    for (size_t i = 0; i < dag->edge_count && limit; i++) {
        size_t knot = components[dag->edges[i].from], count;
        if (knot != components[dag->edges[i].to] || is_told[knot])
            continue;
        AUTO_FREE size_t *cycle = cycle_through(&graph, dag->edges[i], &count);
        found(context, cycle, count);
        is_told[knot] = true;
        limit--;
    }
    igraph_destroy(&graph);
}
