/* Reads JSON as values, one level at a time, the way its schema says. Data that does not fit its
 * schema is read as it stands. */
#pragma once
#include "graph/cel/run.h"

struct cel_value cel_view(struct cel_run *run, const struct cel_variable *variable);
struct cel_value cel_view_item(struct cel_run *run, struct cel_value list, size_t index);
bool cel_view_member(struct cel_run *run, struct cel_value map, struct span key,
                     struct cel_value *ret) MUST_CHECK;
size_t cel_view_count_members(struct cel_value map);
