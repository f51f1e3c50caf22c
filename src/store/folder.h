/* The directory of the local store. Every process that uses it holds a shared lock on it, so the
 * one that made it can tell when nobody else is inside, and take it away again. */
#pragma once
#include "base/error.h"

/* Owns its members. For one thread at a time. */
struct folder {
    char *path;
    int descriptor; /* -1 until it is entered */
    bool was_made;  /* by this process */
};

/* Touches nothing yet. */
struct folder folder_at(const char *path);
void folder_release(struct folder *folder);

/* Keeps it from being removed until it is released. False only if it does not exist. */
bool folder_enter(struct folder *folder);
/* The same, making it if need be. */
bool folder_enter_or_make(struct folder *folder, struct error *err) MUST_CHECK;

/* Whether this process made it and no other is inside. Others then wait until it is released, which
 * must come next whatever the answer. */
bool folder_claim(const struct folder *folder);
/* Of a claimed folder: removes the files and subfolders in `names`, which ends with NULL, and then
 * the folder itself if nothing else is in it. */
void folder_remove(const struct folder *folder, const char *const *names);
