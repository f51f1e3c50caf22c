/* Order and cycles of a directed graph whose vertices are numbered from 0. Safe from any thread. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>

/* `from` rests on `to`. */
struct dag_edge {
    size_t from;
    size_t to;
};

/* Start it as {.vertex_count = N}. */
struct dag {
    size_t vertex_count;
    struct dag_edge *edges;
    size_t edge_count;
};

#define AUTO_DAG CLEANUP(dag_release) struct dag

void dag_add(struct dag *dag, size_t from, size_t to);
void dag_release(struct dag *dag);

/* The vertices, each after all that it rests on, which the caller frees; NULL if there is a cycle.
 */
size_t *dag_order(const struct dag *dag);

/* A number for each vertex, equal for those that share a cycle. The caller frees it. */
size_t *dag_components(const struct dag *dag) NEVER_NULL;

/* Calls `found` with one shortest cycle for each knot of vertices, for at most `limit` knots. The
 * cycle starts and ends at the same vertex, and leaves it by the knot's earliest edge. */
void dag_find_cycles(const struct dag *dag, size_t limit,
                     void (*found)(void *context, const size_t *vertices, size_t count),
                     void *context);
