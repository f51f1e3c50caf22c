/* One pass over a stack: turns its nodes into a flat stream of items as their inputs arrive.
 *
 * Conditions, collections and nested stacks all end here, so a consumer only takes items, does its
 * work and settles each with what expressions should see. An expansion borrows its stack, and is
 * for one thread at a time. */
#pragma once
#include "base/error.h"

struct stack;
struct expansion;

enum item_type {
    ITEM_OBJECT,   /* something to manage; the consumer settles it */
    ITEM_EXTERNAL, /* an externalRef to read; the consumer settles it */
    ITEM_SKIPPED,  /* left out by includeWhen, its own or a dependency's */
    ITEM_DEFERRED, /* whether or how many hangs on a value that is not known yet */
    ITEM_BROKEN,   /* could not be rendered; its dependents never come */
};

/* Owned by the expansion, and valid until that is freed. */
struct item {
    enum item_type type;

    /* Unique in the stack and the same from run to run: `vpc`, `network/vpc` in a nested stack,
     * `subnets[NAME]` in a collection (with kind and namespace too where they are not constant).
     * An item that is not an object or external stands for every key that item_key_is_within(). */
    const char *key;

    /* With metadata.namespace defaulted and the stack's lifecycle annotations merged in. It may
     * hold placeholders. Node ids in `cluster`, `depends-on` and `moved-from` have become keys.
     * A kind that is known to be cluster-scoped has no namespace. For an external, the reference:
     * metadata has a name or a selector. NULL for the other types. */
    json_t *manifest;

    json_t *dependencies; /* keys of the objects and externals that it directly rests on */
    json_t *late_links; /* keys of objects that it names but, being in a cycle, does not wait for */
    /* {source of an unknown in the manifest: keys of the nodes that it comes from}; may be NULL. */
    json_t *origins;
    struct position where;
    struct error *problem; /* why it is broken; ERROR_ABSENT if it read a field that is not there */
    const char *reason;    /* why it is skipped or deferred */
};

/* `aws` is what expressions see under that name (accountID, region, partition); NULL leaves those
 * unknown. */
struct expansion *expansion_new(const struct stack *stack, const json_t *aws) NEVER_NULL;
/* For showing a stack offline. Nothing is deferred: a condition that is not known is taken to hold,
 * and a list that is not known to have one element. Items come in dependency order, already settled
 * with their own manifests. */
struct expansion *expansion_preview(const struct stack *stack, const json_t *aws) NEVER_NULL;
void expansion_free(struct expansion *expansion);
DEFINE_CLEANUP(struct expansion, expansion_free)

/* The next item whose dependencies have all been settled, or NULL if there is none just now. */
struct item *expansion_next(struct expansion *expansion);

/* Whether readyWhen holds for an object that looks like `view`. If not, the error is ERROR_BUSY and
 * names the condition (a missing field counts as not yet), or else says why it cannot be told. */
bool expansion_is_ready(struct expansion *expansion, const struct item *item, const json_t *view,
                        struct error *err) MUST_CHECK;

/* The text of a status field that another node reads without a fallback, and that
 * `view` lacks; NULL if there is none. Lets the consumer wait for a field that is filled in late.
 */
const char *expansion_missing_field(struct expansion *expansion, const struct item *item,
                                    const json_t *view);

/* The paths of the item's status that nodes and outputs read without a fallback. The caller owns
 * the array. */
json_t *expansion_demanded_fields(const struct item *item);

/* Gives expressions the item's value (an array for an external with a selector), sharing it, and
 * lets its dependents come. In a provisional value a missing field is unknown, not an error. */
void expansion_settle(struct expansion *expansion, struct item *item, const json_t *view,
                      bool is_provisional);

/* Where the field at `path` in the item's manifest was written, or else its nearest ancestor. */
struct position expansion_locate(const struct expansion *expansion, const struct item *item,
                                 const char *path);

/* The outputs as far as they can be told, which the caller owns; they may hold placeholders. One
 * that reads a skipped or unsettled node or a missing field is left out; any other failure is also
 * appended to `errors`. */
json_t *expansion_outputs(struct expansion *expansion, json_t *errors);

/* The values of a definition's own `status.conditions` that can be told, as [{type, status, reason,
 * message}], which the caller owns; NULL if it has none. `builtin` is the array of conditions that
 * `runtime.condition` reads. *is_whole, unless that is NULL, says whether all could be told. */
json_t *expansion_conditions(struct expansion *expansion, const json_t *builtin, bool *is_whole,
                             json_t *errors);

/* Evaluates CEL text, bare or with ${...}, as an output of the stack would be. A node that has not
 * been settled is unknown. With a NULL expansion nothing is in scope. The caller owns *ret. */
bool expansion_evaluate(struct expansion *expansion, const char *text, json_t **ret,
                        struct error *err) MUST_CHECK;

/* Keys of the nodes that have not come yet, which the caller owns. */
json_t *expansion_unreached(const struct expansion *expansion);

/* Adds the keys of the nodes from which the unknowns in `value`, a part of its manifest, come. */
void item_add_origins_of(const struct item *item, const json_t *value, json_t *keys);

/* The id of an object's node in its own stack, borrowed. *count is 0 outside a collection. */
const char *item_node(const struct item *item, size_t *index, size_t *count);

/* Whether `key` is `outer`, an item of that collection, or part of that nested stack. */
bool item_key_is_within(const char *key, const char *outer);
/* The length of the next key that `key` is within, from the outermost on; 0 after the last, which
 * is `key` itself. Start with 0. */
size_t item_key_next_outer(const char *key, size_t length);
