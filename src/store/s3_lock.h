/* One writer's hold on a stack in the S3 store. A thread renews it until it is released; left
 * alone, it lapses. These are the operations of store/store.h. */
#pragma once
#include "store/s3_object.h"
#include "store/store.h"

/* Borrows the folder until the lock is released. The caller sets the result's `store`. */
bool s3_lock_take(const struct s3_folder *folder, const char *stack, const char *who, int seconds,
                  struct store_lock **ret, struct error *err) MUST_CHECK;
/* Borrowed from the lock. */
const char *s3_lock_stack(const struct store_lock *base);
/* A new reference to the entries as the holder last read or wrote them. They must not be edited. */
json_t *s3_lock_entries(struct store_lock *base);
bool s3_lock_commit(struct store_lock *base, const json_t *changes, struct error *err) MUST_CHECK;
bool s3_lock_check(struct store_lock *base, struct error *err) MUST_CHECK;
void s3_lock_release(struct store_lock *base);
bool s3_lock_break(const struct s3_folder *folder, const char *stack, struct error *err) MUST_CHECK;
