/* A discovery as the flags describe it, for `discover` and `import`. */
#pragma once
#include "aws/discover/discover.h"
#include "cli/services.h"

#define FILTER_FLAGS (TAKES(UNMANAGED) | TAKES(KIND) | TAKES(TAG) | TAKES(ALL_KINDS))

struct aws_drivers discovery_drivers(const struct services *services);
/* Each --region once. The caller owns them. */
json_t *discovery_regions(const struct arguments *arguments) NEVER_NULL;

/* All objects of the kinds, as aws_discover() gives them, which the caller owns. It warns of what
 * could not be listed, and records that and its errors in the invocation. NULL on failure. */
json_t *discovery_run(struct services *services, const json_t *regions, const json_t *kinds,
                      bool wants_links);
/* By --unmanaged and --tag. */
bool discovery_selects(const struct arguments *arguments, const json_t *object);
