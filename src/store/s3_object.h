/* Reads and writes the object that holds a stack: PREFIX/stacks/NAME.state, a JSON document that is
 * compressed with zlib.
 *
 *     {"format": 1, "stack": NAME, "write": ID, "entries": {...}, "lock": {"id", "who", "seconds"}}
 *
 * The lock lives beside the entries and every write names the ETag that it replaces, so whoever
 * takes the lock thereby fences the last holder. `write` is new each time, which tells whether a
 * write whose reply was lost arrived, and keeps an ETag from ever coming back. */
#pragma once
#include "aws/client.h"

#define S3_STACKS "stacks/"

/* The client is borrowed. The prefix is empty or ends in a slash. */
struct s3_folder {
    struct aws_client *client;
    char *bucket;
    char *prefix;
    const char *subfolder; /* S3_STACKS, or that of the index, whose objects have the same form */
};

/* The object as last read or written. Owns its members. Start it as {0}. */
struct s3_version {
    json_t *entries;
    json_t *lock; /* NULL if it is free */
    char *write;
    char *etag;          /* NULL if there is no object yet */
    int64_t age_seconds; /* when it was read, by S3's own clock */
    bool is_damaged;     /* the last read failed on what the object holds, not on the way to it */
};

#define AUTO_VERSION CLEANUP(s3_version_release) struct s3_version

void s3_version_release(struct s3_version *version);

/* The sorted names of the stacks that have an object, empty or not; the caller's. */
bool s3_list(const struct s3_folder *folder, json_t **ret, struct error *err) MUST_CHECK;
/* Takes one request, however many objects there are. */
bool s3_is_empty(const struct s3_folder *folder, bool *ret, struct error *err) MUST_CHECK;
/* Replaces the content of `version` on success. */
bool s3_read(const struct s3_folder *folder, const char *stack, struct s3_version *version,
             struct error *err) MUST_CHECK;
/* Stores the entries and the lock (or NULL) in place of `version`, which then stands for what was
 * written. After ERROR_CONFLICT it stands for what came between. After any other error the write
 * may yet arrive. */
bool s3_replace(const struct s3_folder *folder, const char *stack, struct s3_version *version,
                const json_t *entries, const json_t *lock, struct error *err) MUST_CHECK;
/* Of a stack that has an object: fails if the service lets a write through whose condition does not
 * hold, as some that imitate S3 do. */
bool s3_check_conditions(const struct s3_folder *folder, const char *stack,
                         const struct s3_version *version, struct error *err) MUST_CHECK;
