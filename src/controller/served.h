/* The finalizer by which the controller holds on to a served object, of whatever kind. */
#pragma once
#include "controller/runtime.h"

#define KRO_FINALIZER "kro.run/finalizer"

bool is_being_deleted(const json_t *object);
/* Ours, or the one that kro left. */
bool has_finalizer(const json_t *object);

/* Whether it acts as kro for this document. kro knows nothing of a ResourceGraph. */
bool is_as_kro(const struct controller *controller, const struct document *document);

/* Sets the one finalizer in place of the other, and the labels and annotations in `metadata`, which
 * may be NULL. It writes nothing if they are set. */
bool hold_document(struct controller *controller, struct document *document, const json_t *metadata,
                   struct error *err) MUST_CHECK;
/* Removes both finalizers. */
bool release_document(struct controller *controller, struct document *document, struct error *err)
    MUST_CHECK;

/* When to come back after a write to the document has failed. */
struct pause pause_after_failed_write(const struct controller *controller,
                                      const struct document *document, const struct error *err);
