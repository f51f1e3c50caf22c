/* The CRDs in the cluster that were made for one definition: one, unless its kind was changed. */
#pragma once
#include "controller/runtime.h"
#include "graph/project.h"

struct kinds {
    struct controller *controller;
    const char *definition; /* its name; borrowed */
    json_t *crds;           /* the caller's to release */
};

/* Fills `crds`, which the others need. ERROR_INVALID if the name cannot be a label's value. */
bool kinds_list(struct kinds *kinds, struct error *err) MUST_CHECK;
/* Creates or updates the definition's CRD. `object` is the definition as it is served now, whose
 * annotation may allow a breaking change. With `keeps_older`, no field leaves the CRD yet. */
bool kinds_ensure(struct kinds *kinds, const struct definition *definition, const json_t *object,
                  bool keeps_older, struct error *err) MUST_CHECK;
/* The same check for a breaking change, alone. */
bool kinds_check_compatible(const struct kinds *kinds, const struct definition *definition,
                            const json_t *object, struct error *err) MUST_CHECK;
/* With their instances. */
bool kinds_delete(const struct kinds *kinds, struct error *err) MUST_CHECK;
/* Serves the instances of these kinds, and of no earlier one. ERROR_BUSY if one is too new. */
bool kinds_serve(const struct kinds *kinds, struct error *err) MUST_CHECK;
/* ERROR_IN_USE while an instance is left. */
bool kinds_check_unused(const struct kinds *kinds, struct error *err) MUST_CHECK;
