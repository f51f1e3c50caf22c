/* The changes of an inspection as a tree, each node beneath the last of those that it needs. A node
 * that is not ready although all that it needs is, is marked as a blocker. */
#pragma once
#include "cli/view/page.h"

void status_write_tree(struct page *page, const json_t *changes);
