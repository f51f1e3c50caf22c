/* The S3 store's index of which stacks read which. Its objects have the form of a stack's.
 *
 *     PREFIX/readers/STACK.state     entries {READER: ID of the writer that last listed it}
 *     PREFIX/readers/complete.state  every stack is indexed, but for those that its entries name
 *
 * A reader is listed before the commit that starts its read, and removed after the one that ends
 * it, so a crash can only leave a name too many. Each `stacks` is the store's folder of stacks. */
#pragma once
#include "store/s3_object.h"

/* What one holder of a stack's lock has listed. It borrows the first three members. */
struct s3_reader {
    const struct s3_folder *stacks;
    const char *name;
    const char *id;
    struct s3_listing *listings;
    size_t listing_count;
};

void s3_reader_release(struct s3_reader *reader);

/* These go round a commit, which takes the stack's entries from `before` to `after`. */
bool s3_reader_prepare(struct s3_reader *reader, const json_t *before, const json_t *after,
                       struct error *err) MUST_CHECK;
void s3_reader_finish(struct s3_reader *reader, const json_t *after);

/* Before a stack gets its object: if the store is empty, marks its index as complete. */
void s3_readers_start(const struct s3_folder *stacks);

/* The store's `readers`. It first reads the stacks that are not indexed and, if `may_write`,
 * indexes them. That is skipped while *is_complete, which it sets once none is left. */
bool s3_readers_find(const struct s3_folder *stacks, const char *stack, bool may_write,
                     _Atomic bool *is_complete, json_t **candidates, json_t **unreadable,
                     struct error *err) MUST_CHECK;
