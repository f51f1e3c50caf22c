/* A map from text to pointers. Start it as {0}. It borrows both, so a key is usually a member of
 * its value. */
#pragma once
#include <stddef.h>

struct table {
    struct table_slot *slots;
    size_t capacity;
    size_t count;
};

/* NULL if there is none. */
void *table_get(const struct table *table, const char *key);
void table_put(struct table *table, const char *key, void *value);
void table_remove(struct table *table, const char *key);

/* Every value, in no order, and then NULL. The caller frees the array, and may change the table
 * while going through it. */
void **table_values(const struct table *table);
void table_release(struct table *table);
