/* Lists and maps, whether built by the expression or viewed in JSON. Whatever is taken from a
 * secret one is secret. */
#pragma once
#include "graph/cel/run.h"

size_t cel_size(struct cel_value collection);
struct cel_value cel_list_at(struct cel_run *run, struct cel_value list, size_t index);
bool cel_map_find(struct cel_run *run, struct cel_value map, struct cel_value key,
                  struct cel_value *ret) MUST_CHECK;
/* Whether the map has the key: a bool, or unknown. */
struct cel_value cel_map_has(struct cel_run *run, struct cel_value map, struct cel_value key);
/* The same map, not as a view, for cel_map_at(). It is empty if the run must stop. */
struct cel_value cel_map_open(struct cel_run *run, struct cel_value map);
/* In order of key, so that a result never hangs on the order in which a service wrote them. */
struct cel_entry cel_map_at(struct cel_value opened, size_t index);

/* Start these as {0}. Adding returns false when the run must stop; finishing empties them. */
struct cel_list_builder {
    struct cel_value *items;
    size_t count;
};

struct cel_map_builder {
    struct cel_entry *entries;
    size_t count;
};

#define AUTO_LIST CLEANUP(cel_list_discard) struct cel_list_builder
#define AUTO_MAP CLEANUP(cel_map_discard) struct cel_map_builder

bool cel_list_add(struct cel_run *run, struct cel_list_builder *builder, struct cel_value item);
/* Adds the items of `list` from `start` up to `end`. */
void cel_list_add_range(struct cel_run *run, struct cel_list_builder *builder,
                        struct cel_value list, size_t start, size_t end);
struct cel_value cel_list_finish(struct cel_run *run, struct cel_list_builder *builder);
void cel_list_discard(struct cel_list_builder *builder);

bool cel_map_add(struct cel_run *run, struct cel_map_builder *builder, struct cel_entry entry);
/* An error if a key is repeated or of the wrong type. A secret key makes the whole map secret. */
struct cel_value cel_map_finish(struct cel_run *run, struct cel_map_builder *builder);
void cel_map_discard(struct cel_map_builder *builder);

/* Which placeholders lie anywhere within a value. */
struct cel_survey {
    bool has_secret;
    bool has_unknown;
};

void cel_survey(struct cel_run *run, struct cel_value value, struct cel_survey *survey);
