/* A lock that the kernel frees when its process ends, and whose file names the holder. */
#pragma once
#include "base/error.h"

struct file_lock;

/* Does not wait: the message of ERROR_LOCKED is the holder's `who`. Contenders must take turns at
 * calling this, or one may read the name before the winner has written it. */
bool file_lock_take(const char *path, const char *who, struct file_lock **ret, struct error *err)
    MUST_CHECK;
/* False once the file has been removed, after which another process can take the same path. */
bool file_lock_is_held(const struct file_lock *lock);
void file_lock_release(struct file_lock *lock);
DEFINE_CLEANUP(struct file_lock, file_lock_release)

/* Whether `path` still leads to this open file. */
bool file_is_at(int descriptor, const char *path);
