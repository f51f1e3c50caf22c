/* Objects that carry a stack's name and match none of its nodes. */
#pragma once
#include "engine/run/node.h"

/* Warns of duplicates of objects that have no natural key, and, if the plan adopts what a lost
 * state held, of whatever else that state seems to have held. Only the kinds and places that the
 * stack still uses are searched. */
void strays_report(struct walk *walk);
/* After a plan's walk: fails each create that may repeat one of a state which was lost. */
void strays_refuse_untraceable(struct walk *walk);
