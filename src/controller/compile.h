/* Hands served objects to the compiler. The caller owns what comes back. */
#pragma once
#include "controller/runtime.h"
#include "graph/project.h"

/* Without status, marks and approval, which are not the compiler's to read. */
json_t *document_for_compiler(const json_t *object);
/* Compiles one ResourceGraph or definition. Gives NULL after appending to `errors`. */
struct project *compile_document(const struct controller *controller, const json_t *object,
                                 json_t *errors);
