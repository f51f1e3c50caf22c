/* Lists whose schema makes them sets or maps (x-kubernetes-list-type). With one of these on the
 * left, == ignores order and + merges. */
#pragma once
#include "graph/cel/run.h"

bool cel_list_is_keyed(struct cel_value list);
/* The lists are of one size. */
struct cel_value cel_keyed_equal(struct cel_run *run, struct cel_value keyed,
                                 struct cel_value other);
/* An item of `other` replaces the one with its key, or else is appended. */
struct cel_value cel_keyed_merge(struct cel_run *run, struct cel_value keyed,
                                 struct cel_value other);
