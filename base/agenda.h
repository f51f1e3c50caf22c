/* What is due when, soonest first; of things that are due together, the one that was put first.
 * Start it as {0}. It borrows its entries. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Embedded in whatever is due. Start it as {0}. */
struct agenda_entry {
    int64_t due;
    uint64_t turn;
    size_t position;
    bool is_listed;
};

struct agenda {
    struct agenda_entry **entries; /* a heap */
    size_t count;
    uint64_t turns;
};

/* An entry that is listed already is only ever brought forward. */
void agenda_put(struct agenda *agenda, struct agenda_entry *entry, int64_t due);
/* NULL if it is empty. */
struct agenda_entry *agenda_first(const struct agenda *agenda);
/* It must not be empty. */
struct agenda_entry *agenda_take_first(struct agenda *agenda);
/* Drops the entries without touching them, as they may be gone. */
void agenda_release(struct agenda *agenda);
