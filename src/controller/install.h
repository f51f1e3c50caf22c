/* The manifests that install the controller. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

struct install_options {
    const char *namespace;
    const char *image;
    const json_t *arguments; /* more for `stackctl controller`; may be NULL */
    bool is_crds_only;
};

/* Gives an array of objects, in the order in which to apply them, which the caller owns. */
bool install_manifests(const struct install_options *options, json_t **ret, struct error *err)
    MUST_CHECK;
/* The CustomResourceDefinition of one of the controller's own kinds, which the caller owns. */
json_t *install_crd(const char *kind);
