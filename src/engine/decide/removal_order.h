/* The order in which objects leave: dependents first, and an old object before a new one that
 * cannot exist beside it. Pure. */
#pragma once
#include "engine/decide/consent.h"
#include "engine/decide/removal.h"

/* Fills in `dependents`, `namers`, `must_strip` and `rank` for the removals of `records`. Unless it
 * `counts_survivors`, only records that have removals too are taken in. */
void removals_link(const struct state *state, const struct record_list *records,
                   bool counts_survivors);

struct refusal {
    const struct record *record;
    struct error error;
};

/* For a plan. Sets `goes_first` for each record that `blocks` a node, and for whatever depends on
 * those and is leaving too. Gives the count of the places where that would lose or break something;
 * the caller frees *ret. */
size_t decide_delete_first(const struct state *state, enum consent_means means,
                           struct refusal **ret);

/* By the dependencies that the run found too, as a plan has already moved those of survivors. */
bool record_depended_on(const struct record *user, const struct record *used);
