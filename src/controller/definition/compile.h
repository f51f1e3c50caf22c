/* Hands served objects to the compiler. The caller owns what comes back. */
#pragma once
#include "controller/runtime.h"
#include "graph/project.h"

/* Without status, marks and approval, which are not the compiler's to read. */
json_t *document_for_compiler(const json_t *object);
/* The annotations of a definition that bear on how its instances are run. */
json_t *definition_guards(const json_t *definition) NEVER_NULL;
/* Compiles one ResourceGraph or definition. Gives NULL after appending to `errors`. */
struct project *compile_document(const struct controller *controller, const json_t *object,
                                 json_t *errors);
/* The same for a revision of a ResourceGraph, with the secrets of `lender`. */
struct project *compile_snapshot(const struct controller *controller, const json_t *snapshot,
                                 const json_t *lender, json_t *errors);
