/* The end of a plan: what widens access, what becomes public and what loses data. */
#pragma once

#include <jansson.h>

#include "cli/view/page.h"

enum risk { RISK_NONE, RISK_ACCESS, RISK_BROAD, RISK_PUBLIC, RISK_LOSS };

/* The gravest that a change has. */
enum risk change_risk(const json_t *change);
/* [{title, entries: [{stack?, node, text, risk}]}], gravest last and with no empty section, which
 * the caller owns. */
json_t *risk_sections(const json_t *reports) NEVER_NULL;
/* The entries of one, without its title. */
void risk_section_write(struct page *page, const json_t *section);
void risks_write(struct page *page, const json_t *reports);
