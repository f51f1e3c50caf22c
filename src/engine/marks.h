/* The marks that say whose an object is. */
#pragma once
#include "engine/driver.h"
#include "engine/record.h"

/* A stack's name or a node's key as a mark, within the characters that every service allows. The
 * caller frees it. This is a stored format. */
char *mark_value(const char *text) NEVER_NULL;

/* The marks that the record's object should have, which the caller owns. */
json_t *marks_for(const char *stack, const char *holder, const struct record *record,
                  bool is_retained) NEVER_NULL;

/* Borrowed; NULL if the object lacks that mark. */
const char *object_mark(const struct object *object, const char *name);
int64_t object_generation(const struct object *object);
