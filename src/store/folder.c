#include "store/folder.h"

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "store/file_lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define IGNORE_FILE ".gitignore"

/* Another try is needed only if a second process removes the folder just as it is made. */
enum { MOST_TRIES = 5 };
enum { PAUSE_MS = 10, MOST_PAUSES = 100 };

struct folder folder_at(const char *path)
{
    return (struct folder){.path = text_copy(path), .descriptor = -1};
}

void folder_release(struct folder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    free(folder->path);
}

/* A removal is over in a moment. An exclusive lock that lasts is somebody else's, as that of a
 * script which runs stackctl under flock(1), and is no reason to wait. */
bool folder_enter(struct folder *folder)
{
    for (unsigned pauses = 0; folder->descriptor < 0; pauses++) {
        int descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (descriptor < 0)
            return errno != ENOENT; /* any other cause is told by the first use of a file in it */
        /* Where directories cannot be locked, none can be claimed either. */
        bool is_claimed = flock(descriptor, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
        if ((!is_claimed && file_is_at(descriptor, folder->path)) || pauses == MOST_PAUSES) {
            folder->descriptor = descriptor;
        } else {
            close(descriptor);
            thread_sleep(PAUSE_MS);
        }
    }
    return true;
}

/* A committed copy of the state would act as the same holder. A courtesy, so it may fail. */
static void hide_from_git(const struct folder *folder)
{
    int file = openat(folder->descriptor, IGNORE_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    dprintf(file, "*\n");
    close(file);
}

bool folder_enter_or_make(struct folder *folder, struct error *err)
{
    if (folder_enter(folder))
        return true;
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        if (!directory_create(folder->path, err))
            return false;
        folder->was_made = folder_enter(folder);
        if (folder->was_made) {
            hide_from_git(folder);
            return true;
        }
    }
    return error_set(err, ERROR_ABSENT, "cannot create %s: it leads nowhere", folder->path);
}

bool folder_claim(const struct folder *folder)
{
    return folder->was_made && flock(folder->descriptor, LOCK_EX | LOCK_NB) == 0 &&
           file_is_at(folder->descriptor, folder->path);
}

static void remove_with_files(int parent, const char *name)
{
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!directory) {
        unlinkat(parent, name, 0);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(directory));)
        unlinkat(descriptor, entry->d_name, 0);
    closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void folder_remove(const struct folder *folder, const char *const *names)
{
    for (; *names; names++)
        remove_with_files(folder->descriptor, *names);
    unlinkat(folder->descriptor, IGNORE_FILE, 0);
    rmdir(folder->path);
}
