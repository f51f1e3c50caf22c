#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define AUTO_CLOSE CLEANUP(close_at)

static void close_at(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

static bool fail_with_errno(const char *verb, const char *path, struct error *err)
{
    enum error_kind kind = ERROR_FAILED;
    if (errno == ENOENT)
        kind = ERROR_ABSENT;
    else if (errno == EEXIST)
        kind = ERROR_EXISTS;
    return error_set(err, kind, "cannot %s %s: %m", verb, path);
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err)
{
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_with_errno("read", path, err);

    char block[16384];
    for (size_t total = 0; total <= limit;) {
        ssize_t length = TEMP_FAILURE_RETRY(read(descriptor, block, sizeof block));
        if (length < 0)
            return fail_with_errno("read", path, err);
        if (length == 0)
            return true;
        buffer_add(out, block, (size_t)length);
        total += (size_t)length;
    }
    return error_set(err, ERROR_LIMIT, "%s is larger than %zu bytes", path, limit);
}

static bool write_durably(int descriptor, const char *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes + done, length - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return fsync(descriptor) == 0;
}

/* A new name is durable only once its directory is. Some file systems cannot sync one. */
static bool sync_parent(const char *path, struct error *err)
{
    AUTO_FREE char *copy = text_copy(path);
    AUTO_CLOSE int descriptor = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0 && fsync(descriptor) < 0 && errno != EINVAL)
        return fail_with_errno("write", path, err);
    return true;
}

static bool publish(const char *path, const void *bytes, size_t length,
                    int (*give_name)(const char *from, const char *to), struct error *err)
{
    AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
    AUTO_CLOSE int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return fail_with_errno("write", path, err);

    bool ok = (write_durably(descriptor, bytes, length) && give_name(draft, path) == 0) ||
              fail_with_errno("write", path, err);
    unlink(draft);
    return ok && sync_parent(path, err);
}

/* File systems differ in which of the two they offer. */
static int rename_unless_taken(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    return errno == EEXIST ? -1 : link(from, to);
}

bool file_create(const char *path, const void *bytes, size_t length, struct error *err)
{
    return publish(path, bytes, length, rename_unless_taken, err);
}

bool file_replace(const char *path, const void *bytes, size_t length, struct error *err)
{
    /* Renaming over a device or a pipe would take its name away from it. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, ERROR_INVALID, "cannot write %s: it is not an ordinary file", path);
    return publish(path, bytes, length, rename, err);
}

bool directory_create(const char *path, struct error *err)
{
    AUTO_FREE char *partial = text_format("%s/", path);
    for (char *end = partial + 1; *end; end++) {
        if (*end != '/')
            continue;
        *end = '\0';
        if (mkdir(partial, S_IRWXU) == 0) {
            if (!sync_parent(partial, err))
                return false;
        } else if (errno != EEXIST) {
            return fail_with_errno("create", partial, err);
        }
        *end = '/';
    }
    return true;
}
