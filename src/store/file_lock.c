#include "store/file_lock.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_HOLDER = 512 };

struct file_lock {
    char *path;
    int descriptor;
};

static bool name_holder(int descriptor, struct error *err)
{
    char holder[LONGEST_HOLDER] = "";
    ssize_t length = pread(descriptor, holder, sizeof holder - 1, 0);
    return error_set(err, ERROR_LOCKED, "%s", length > 0 ? holder : "another process");
}

bool file_lock_take(const char *path, const char *who, struct file_lock **ret, struct error *err)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return error_set(err, ERROR_STATE, "cannot open %s: %m", path);

    CLEANUP(file_lock_release_at) struct file_lock *lock = NEW(struct file_lock);
    lock->path = text_copy(path);
    lock->descriptor = descriptor;

    if (flock(descriptor, LOCK_EX | LOCK_NB) < 0) {
        if (errno == EWOULDBLOCK)
            return name_holder(descriptor, err);
        return error_set(err, ERROR_STATE, "cannot lock %s: %m", path);
    }
    if (ftruncate(descriptor, 0) < 0 || pwrite(descriptor, who, strlen(who), 0) < 0)
        return error_set(err, ERROR_STATE, "cannot write %s: %m", path);

    *ret = TAKE(lock);
    return true;
}

bool file_is_at(int descriptor, const char *path)
{
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

bool file_lock_is_held(const struct file_lock *lock)
{
    return file_is_at(lock->descriptor, lock->path);
}

void file_lock_release(struct file_lock *lock)
{
    if (!lock)
        return;
    close(lock->descriptor);
    free(lock->path);
    free(lock);
}
