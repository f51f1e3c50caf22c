/* Drawings of an array of graphs, each as stack_describe() gives it. An arrow points from a node
 * to one that waits for it. */
#pragma once
#include "cli/view/page.h"

void graph_write_text(struct page *page, const json_t *graphs);
void graph_write_dot(struct page *page, const json_t *graphs);
void graph_write_mermaid(struct page *page, const json_t *graphs);
