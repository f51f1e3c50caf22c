/* Who is acting and when, as locks and revisions record it. */
#pragma once
#include "graph/base/memory.h"

/* As "user@host". The caller frees it. */
char *current_actor(void) NEVER_NULL;
/* As "2026-01-02T03:04:05Z". The caller frees it. */
char *current_time(void) NEVER_NULL;
