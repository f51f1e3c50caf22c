/* Gives a project a text as if it were a file. Inline, as the fuzzers link no test support. */
#pragma once
#include "graph/compile/internal.h"

static inline bool project_add_text(struct project *project, const char *name, const char *text,
                                    size_t length, json_t *errors)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    project_read_file(project, name, text, length, &project->documents, &project->document_count,
                      &diagnostics);
    return project_tell(project, &diagnostics, errors);
}
