/* One offline pass over a new stack. It checks the manifests as they are rendered, and finds the
 * edges that no expression shows, which every later expansion then follows. */
#pragma once
#include "graph/compile/internal.h"
#include "graph/expansion.h"

/* Sets graph->survey and graph->has_open_links, and fills graph->reads_stacks. */
void survey_stack(struct graph *graph, struct diagnostics *diagnostics);
