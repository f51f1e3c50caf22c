#include "graph/zip.h"

#include "base/file.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/limits.h"

#include <dirent.h>
#include <minizip/zip.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MADE_ON_UNIX = 3 << 8, MEMORY_LEVEL = 8, MOST_ENTRIES = 65535 };

struct archive {
    zipFile zip;
    const char *root; /* its real path */
    size_t limit;
    size_t bytes;
    size_t entries;
};

static bool add_path(struct archive *archive, const char *name, size_t depth, struct error *err);

/* Of a file's times and modes, only whether it can be run is kept. */
static bool add_file(struct archive *archive, const char *path, const char *name, mode_t mode,
                     struct error *err)
{
    AUTO_BUFFER bytes = {0};
    if (!file_read(path, archive->limit - archive->bytes, &bytes, err))
        return false;
    archive->bytes += bytes.length;
    const zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980},
                               .external_fa = (uLong)(S_IFREG | (mode & S_IXUSR ? 0755 : 0644))
                                              << 16};
    const uLong names_are_utf8 = 1 << 11;
    return (zipOpenNewFileInZip4(archive->zip, name, &info, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                                 Z_DEFAULT_COMPRESSION, 0, -MAX_WBITS, MEMORY_LEVEL,
                                 Z_DEFAULT_STRATEGY, NULL, 0, MADE_ON_UNIX,
                                 names_are_utf8) == ZIP_OK &&
            zipWriteInFileInZip(archive->zip, buffer_text(&bytes), (unsigned)bytes.length) ==
                ZIP_OK &&
            zipCloseFileInZip(archive->zip) == ZIP_OK) ||
           error_set(err, ERROR_FAILED, "cannot zip %s", path);
}

static int by_bytes(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool add_directory(struct archive *archive, const char *path, const char *name, size_t depth,
                          struct error *err)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, by_bytes);
    bool ok = count >= 0 || error_set(err, ERROR_FAILED, "cannot read %s: %m", path);
    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *inner = text_format("%s%s%s", name, *name ? "/" : "", entry->d_name);
        ok = ok && (text_is_one_of(entry->d_name, ". .. .git .stackctl") ||
                    add_path(archive, inner, depth + 1, err));
    }
    return ok;
}

static bool add_path(struct archive *archive, const char *name, size_t depth, struct error *err)
{
    AUTO_FREE char *path = text_format("%s/%s", archive->root, name);
    AUTO_FREE char *real = realpath(path, NULL);
    struct stat status;
    if (!real || stat(real, &status) < 0)
        return error_set(err, ERROR_FAILED, "cannot read %s: %m", path);
    if (depth && !(text_starts_with(real, archive->root) && real[strlen(archive->root)] == '/'))
        return error_set(err, ERROR_INVALID, "%s is a link that leads out of the folder", path);
    if (depth > LIMIT_NESTING || ++archive->entries > MOST_ENTRIES)
        return error_set(err, ERROR_LIMIT, "%s goes beyond the limit of %d levels, or of %d files",
                         archive->root, LIMIT_NESTING, MOST_ENTRIES);
    if (S_ISDIR(status.st_mode))
        return add_directory(archive, real, name, depth, err);
    return S_ISREG(status.st_mode) && depth ? add_file(archive, real, name, status.st_mode, err)
                                            : error_set(err, ERROR_INVALID, "%s is not a %s", path,
                                                        depth ? "plain file" : "folder");
}

bool zip_folder(const char *folder, size_t limit, struct buffer *out, struct error *err)
{
    AUTO_FREE char *root = realpath(folder, NULL);
    if (!root)
        return error_set(err, ERROR_FAILED, "cannot read %s: %m", folder);
    /* The library wants a file, and this one is gone however the process ends. */
    int descriptor = memfd_create("asset", MFD_CLOEXEC);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", descriptor);
    struct archive archive = {zipOpen(path, APPEND_STATUS_CREATE), .root = root, .limit = limit};
    bool ok = archive.zip ? add_path(&archive, "", 0, err)
                          : error_set(err, ERROR_FAILED, "cannot make a zip file: %m");
    if (archive.zip && zipClose(archive.zip, NULL) != ZIP_OK && ok)
        ok = error_set(err, ERROR_FAILED, "cannot zip %s", folder);
    ok = ok && file_read(path, limit, out, err);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}
