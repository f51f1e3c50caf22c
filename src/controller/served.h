/* The finalizer by which the controller holds on to a served object, of whatever kind. */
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
