/* Who is acting, as locks and revisions record it. */
#pragma once
#include "base/memory.h"

/* As "user@host". The caller frees it. */
char *current_actor(void) NEVER_NULL;
