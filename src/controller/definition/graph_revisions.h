/* kro's GraphRevision: the spec of a definition, as one accepted edit left it. */
#pragma once
#include "controller/definition/compiled.h"
#include "controller/runtime.h"

/* Those of one definition, oldest first. The caller owns the array. */
bool graph_revisions_list(const struct controller *controller, const char *definition, json_t **ret,
                          struct error *err) MUST_CHECK;
int64_t graph_revision_number(const json_t *revision);
/* The last that is not being deleted. Borrowed; NULL if there is none. */
const json_t *graph_revision_newest(const json_t *revisions);
/* Whether two specs of a definition say the same, in whatever order. */
bool definition_specs_match(const json_t *left, const json_t *right);
bool graph_revision_is_ours(const json_t *revision);

/* Stores the definition's spec under this number, and appends that to `revisions`. */
bool graph_revision_issue(const struct controller *controller, const json_t *definition,
                          int64_t number, json_t *revisions, struct error *err) MUST_CHECK;
/* Makes the definition their owner, and deletes the oldest beyond the limit that are not in use. */
bool graph_revisions_tidy(const struct controller *controller, const json_t *definition,
                          const json_t *revisions, struct error *err) MUST_CHECK;

/* Compiles its spec, with the metadata of `definition`: guards are never those of the past. The
 * caller holds the result, which is NULL after appending to `errors`. */
struct compiled *graph_revision_compile(const struct controller *controller,
                                        const json_t *definition, const json_t *revision,
                                        json_t *errors);
/* The same for a revision of a definition that is being served, compiled at most once. */
struct compiled *graph_revision_get(const struct controller *controller, const char *definition,
                                    int64_t number, json_t *errors);

/* Sets topologicalOrder and resources. */
void status_describe_graph(json_t *status, const struct definition *definition);
