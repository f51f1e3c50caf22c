/* The steps of a discovery. */
#pragma once
#include "aws/discover/discover.h"
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"

/* kinds.c */

struct listed_kind {
    const struct kind *kind;
    const struct kind *parent; /* which is in the list too; or NULL */
    bool is_wanted;            /* rather than listed only for the sake of its children */
};

struct listed_kinds {
    struct listed_kind *items; /* the caller frees them */
    size_t count;
};

bool discover_choose_kinds(const struct discover_options *options, struct listed_kinds *ret,
                           struct error *err) MUST_CHECK;
/* For a type of Cloud Control, the built-in kind that has the same objects; else `kind` itself. */
const struct kind *discover_preferred_kind(const struct kind *kind) NEVER_NULL;

/* entry.c */

/* All that is kept of an object, as in aws_discover(), with its `marks` and what AWS's own rules
 * say of its manager. `parent` is another such entry, or NULL. */
json_t *discover_make_entry(const struct call *call, const struct object *object,
                            const json_t *parent, bool wants_links) NEVER_NULL;

/* aws_owned.c */

/* Why the object is AWS's own, or NULL. `raw` is what the service shows of it. Borrowed. */
const char *discover_why_aws_owns(const struct call *call, const json_t *entry, const json_t *raw,
                                  const json_t *parent);
bool discover_is_edited(const json_t *entry, const json_t *raw);

/* cloudformation.c */

/* What the live stacks of the call's region hold: {stacks: {name: true}, objects: {key: name}}. */
bool discover_read_cloudformation(const struct call *call, json_t **ret, struct error *err)
    MUST_CHECK;
/* The name of the stack that has the entry's object, or NULL. `regions` has such a result for each
 * region that could be read. Borrowed. */
const char *discover_cloudformation_stack(const json_t *regions, const json_t *entry);

/* managers.c */

/* Settles each entry's manager, and removes its marks. Parents come before their children. */
void discover_assign_managers(json_t *entries, const json_t *records, const json_t *cloudformation,
                              const char *account);
