/* What the compiler needs to know about kinds, supplied by whoever knows them. Any callback may be
 * NULL. Manifests given to the callbacks are rendered, and may hold placeholders. */
#pragma once
#include "base/error.h"

struct catalog {
    void *context;

    /* The OpenAPI schema of a whole object of this kind, as in a CRD; NULL if the kind is unknown.
     * The caller owns the reference. */
    json_t *(*schema)(void *context, const char *api_version, const char *kind);

    /* For a kind with no schema: appends a problem, as `check` does, if it is so like a known one
     * that it must be a slip. */
    void (*check_spelling)(void *context, const char *api_version, const char *kind,
                           json_t *problems);

    /* Appends {path, message, hint?} to `problems` for each thing that the schema allows but the
     * driver cannot apply. */
    void (*check)(void *context, const json_t *manifest, json_t *problems);

    /* Edges that no expression shows. `aliases` appends the strings by which other manifests may
     * name this one, and `links` appends {alias, path, late?} for each that this one names; equal
     * strings make an edge. A late link is to a field that can be set after creation, so it may be
     * part of a cycle. The compiler itself knows the aliases that catalog_alias() gives for
     * metadata.name, and the links to namespaces, CRDs and `depends-on`. */
    void (*aliases)(void *context, const json_t *manifest, json_t *aliases);
    void (*links)(void *context, const json_t *manifest, json_t *links);
};

/* The alias of the manifest with this metadata. The core group is "". The caller frees it. */
char *catalog_alias(const char *group, const char *kind, const char *namespace, const char *name);
