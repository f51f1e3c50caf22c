/* An environment: the files of --values, and the namespace of the kubeconfig's context. */
#pragma once

#include "cli/invocation.h"

/* Fills in the flags that were not given, and the invocation's values. It records its errors. */
bool environment_load(struct invocation *invocation) MUST_CHECK;
