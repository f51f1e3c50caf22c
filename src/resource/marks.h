/* The marks that say whose an object is. */
#pragma once
#include "resource/object.h"

#include <stdint.h>

/* Marks are a JSON object of strings under these keys. A driver stores each as a tag or an
 * annotation whose name is ANNOTATION_PREFIX and the key. Values are at most 256 characters, all
 * of them letters, digits or one of _.:/=+-@ */
#define MARK_STACK "stack"
#define MARK_NODE "node"
#define MARK_HOLDER "holder"
#define MARK_TOKEN "token" /* 32 hexadecimal digits; also the idempotency token */
#define MARK_GENERATION "generation"
#define MARK_RETAINED "retained"

/* A stack's name or a node's key as a mark, within the characters that every service allows. The
 * caller frees it. This is a stored format. */
char *mark_value(const char *text) NEVER_NULL;

/* Whether `mark`, which may be NULL, is that of `text`. */
bool mark_is_of(const char *mark, const char *text);
/* Borrowed; NULL if the object lacks that mark. */
const char *object_mark(const struct object *object, const char *name);
int64_t object_generation(const struct object *object);
