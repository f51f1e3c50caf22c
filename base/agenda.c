#include "base/agenda.h"

#include "base/memory.h"

static bool comes_before(const struct agenda_entry *left, const struct agenda_entry *right)
{
    return left->due != right->due ? left->due < right->due : left->turn < right->turn;
}

static void place(struct agenda *agenda, struct agenda_entry *entry, size_t position)
{
    agenda->entries[position] = entry;
    entry->position = position;
}

void agenda_put(struct agenda *agenda, struct agenda_entry *entry, int64_t due)
{
    if (!entry->is_listed) {
        entry->position = agenda->count;
        *APPEND(agenda->entries, agenda->count) = entry;
    } else if (entry->due <= due) {
        return;
    }
    entry->is_listed = true;
    entry->due = due;
    entry->turn = agenda->turns++;

    size_t hole = entry->position;
    for (; hole > 0 && comes_before(entry, agenda->entries[(hole - 1) / 2]); hole = (hole - 1) / 2)
        place(agenda, agenda->entries[(hole - 1) / 2], hole);
    place(agenda, entry, hole);
}

struct agenda_entry *agenda_first(const struct agenda *agenda)
{
    return agenda->count ? agenda->entries[0] : NULL;
}

struct agenda_entry *agenda_take_first(struct agenda *agenda)
{
    struct agenda_entry **entries = agenda->entries;
    struct agenda_entry *first = entries[0];
    struct agenda_entry *last = entries[--agenda->count];

    size_t hole = 0;
    for (size_t child = 1; child < agenda->count; hole = child, child = child * 2 + 1) {
        if (child + 1 < agenda->count && comes_before(entries[child + 1], entries[child]))
            child++;
        if (!comes_before(entries[child], last))
            break;
        place(agenda, entries[child], hole);
    }
    place(agenda, last, hole);
    first->is_listed = false;
    return first;
}

void agenda_release(struct agenda *agenda)
{
    free((void *)agenda->entries);
    *agenda = (struct agenda){0};
}
