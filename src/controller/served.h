/* What is done alike for every kind of served object. */
#pragma once
#include "controller/runtime.h"

bool is_being_deleted(const json_t *object);
/* Ours, or the one that kro left. */
bool has_finalizer(const json_t *object);

/* Sets our finalizer in place of kro's, and `labels`, which may be NULL. */
bool hold_document(struct controller *controller, struct document *document, const json_t *labels,
                   struct error *err) MUST_CHECK;
/* Removes both finalizers. */
bool release_document(struct controller *controller, struct document *document, struct error *err)
    MUST_CHECK;

/* When to come back after a write to the document has failed. */
struct pause pause_after_failed_write(const struct controller *controller,
                                      const struct document *document, const struct error *err);

/* Without status, marks and approval, which are not the compiler's to read. A new value. */
json_t *document_for_compiler(const json_t *object);
/* Compiles one ResourceGraph or definition. Gives NULL after appending to `errors`. */
struct project *compile_document(const struct controller *controller, const json_t *object,
                                 json_t *errors);

/* `type` is Normal or Warning. Failing to record an event is only logged. */
void record_event(const struct controller *controller, const json_t *object, const char *type,
                  const char *reason, const char *message);
