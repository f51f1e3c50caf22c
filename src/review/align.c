#include "review/align.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

/* Beyond this many pairs, all that lies between the first and last difference counts as changed. */
enum { MOST_PAIRS = 4 << 20 };

static void mark_common(const json_t *keys, const json_t *others, bool *is_common)
{
    json_auto_t *counts = json_object();
    for (size_t i = 0; i < json_array_size(others); i++) {
        const char *key = json_string_value(json_array_get(others, i));
        json_object_set_new(counts, key,
                            json_integer(json_integer_value(json_object_get(counts, key)) + 1));
    }
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *count = json_object_get(counts, json_string_value(json_array_get(keys, i)));
        is_common[i] = json_integer_value(count) > 0;
        json_integer_set(count, json_integer_value(count) - 1);
    }
}

static bool are_same(const json_t *old_keys, size_t old, const json_t *new_keys, size_t new)
{
    return json_equal(json_array_get(old_keys, old), json_array_get(new_keys, new));
}

/* The longest common subsequence. */
static void mark_in_order(const json_t *old_keys, const json_t *new_keys, struct alignment *ret)
{
    size_t first = 0, old_end = json_array_size(old_keys), new_end = json_array_size(new_keys);
    for (; are_same(old_keys, first, new_keys, first); first++)
        ret->is_kept[first] = ret->was_there[first] = true;
    while (MIN(old_end, new_end) > first && are_same(old_keys, old_end - 1, new_keys, new_end - 1))
        ret->is_kept[--old_end] = ret->was_there[--new_end] = true;
    size_t rows = old_end - first, columns = new_end - first, width = columns + 1;
    if (rows * columns > MOST_PAIRS)
        return;
    AUTO_FREE uint16_t *longest = memory_allocate((rows + 1) * width, sizeof *longest);
    for (size_t i = rows; i-- > 0;)
        for (size_t j = columns; j-- > 0;)
            longest[i * width + j] =
                are_same(old_keys, first + i, new_keys, first + j)
                    ? longest[(i + 1) * width + j + 1] + 1
                    : MAX(longest[(i + 1) * width + j], longest[i * width + j + 1]);
    for (size_t i = 0, j = 0; i < rows && j < columns;) {
        if (are_same(old_keys, first + i, new_keys, first + j))
            ret->is_kept[first + i++] = ret->was_there[first + j++] = true;
        else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1])
            i++;
        else
            j++;
    }
}

struct alignment alignment_of(const json_t *old_keys, const json_t *new_keys, bool is_ordered)
{
    struct alignment alignment = {memory_allocate(json_array_size(old_keys) + 1, sizeof(bool)),
                                  memory_allocate(json_array_size(new_keys) + 1, sizeof(bool))};
    if (is_ordered) {
        mark_in_order(old_keys, new_keys, &alignment);
    } else {
        mark_common(old_keys, new_keys, alignment.is_kept);
        mark_common(new_keys, old_keys, alignment.was_there);
    }
    return alignment;
}

void alignment_release(struct alignment *alignment)
{
    free(alignment->is_kept);
    free(alignment->was_there);
}
