#pragma once
#include <jansson.h>

/* CloudFront refuses an update that leaves out members which a creation may omit. This gives a
 * distribution's configuration the default of each one that it lacks. */
void distribution_config_complete(json_t *config);
