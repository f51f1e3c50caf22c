/* Open addressing with linear probing; the capacity is a power of two and never half used. */
#include "base/table.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

struct table_slot {
    const char *key;
    void *value;
};

/* FNV-1a, folded so that the low bits depend on all of the key. */
static size_t hash_of(const char *key)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3U;
    return (size_t)(hash ^ (hash >> 32));
}

/* The key's slot, or the empty one where it belongs. */
static struct table_slot *slot_for(const struct table *table, const char *key)
{
    size_t mask = table->capacity - 1;
    size_t at = hash_of(key) & mask;
    while (table->slots[at].key && strcmp(table->slots[at].key, key) != 0)
        at = (at + 1) & mask;
    return &table->slots[at];
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? old.capacity * 2 : 8;
    table->slots = memory_allocate(table->capacity, sizeof(struct table_slot));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *slot_for(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void *table_get(const struct table *table, const char *key)
{
    return table->count ? slot_for(table, key)->value : NULL;
}

void table_put(struct table *table, const char *key, void *value)
{
    if ((table->count + 1) * 2 > table->capacity)
        grow(table);
    struct table_slot *slot = slot_for(table, key);
    table->count += !slot->key;
    *slot = (struct table_slot){key, value};
}

void table_remove(struct table *table, const char *key)
{
    struct table_slot *slot = table->count ? slot_for(table, key) : NULL;
    if (!slot || !slot->key)
        return;
    *slot = (struct table_slot){0};
    table->count--;

    /* The entries that follow may have been found by way of this slot. */
    size_t mask = table->capacity - 1;
    size_t next = ((size_t)(slot - table->slots) + 1) & mask;
    for (; table->slots[next].key; next = (next + 1) & mask) {
        struct table_slot entry = table->slots[next];
        table->slots[next] = (struct table_slot){0};
        *slot_for(table, entry.key) = entry;
    }
}

void **table_values(const struct table *table)
{
    void **values = (void **)memory_allocate(table->count + 1, sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].key)
            values[count++] = table->slots[i].value;
    return values;
}

void table_release(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
