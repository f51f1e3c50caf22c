/* Reads and writes the Secrets that kube_format.h describes. What comes back through `ret` is the
 * caller's, and is set only on success. */
#pragma once
#include "store/kube_format.h"

struct kube;

/* Owns nothing. */
struct secret_storage {
    struct kube *kube;
    const char *namespace;
};

/* The namespace's UID, or NULL if it does not exist and is not to be made. */
bool secrets_identify(const struct secret_storage *storage, bool creates, char **ret,
                      struct error *err) MUST_CHECK;
/* Adds to `names` the stacks whose heads the selector picks, if they have entries. Unless `version`
 * is 0, the server may answer from its cache, once that has seen this resourceVersion of a Secret.
 */
bool secrets_list(const struct secret_storage *storage, const char *selector, uint64_t version,
                  json_t *names, struct error *err) MUST_CHECK;
/* The whole heads that the selector picks, unchecked. */
bool secrets_list_heads(const struct secret_storage *storage, const char *selector, json_t **ret,
                        struct error *err) MUST_CHECK;

/* A stack that was never stored has an empty head, with no resourceVersion. */
bool secrets_read_head(const struct secret_storage *storage, const char *stack, json_t **ret,
                       struct error *err) MUST_CHECK;
/* All the entries, and those of them that the head holds itself, where a null is a removal.
 * ERROR_CONFLICT if a part is missing, as it is once a later head has replaced this one. */
bool secrets_read_entries(const struct secret_storage *storage, const json_t *head,
                          json_t **entries, json_t **recent, struct error *err) MUST_CHECK;
/* A stack's entries, from `known` if that head is given and its parts are still there. Content that
 * is damaged, incomplete or of a newer format is ERROR_STATE, and no other failure is. */
bool secrets_load(const struct secret_storage *storage, const char *stack, const json_t *known,
                  json_t **ret, struct error *err) MUST_CHECK;

/* Stores `head`, a changed kube_copy() of one that was read or written, and gives it its new
 * version. ERROR_CONFLICT if another writer came between. */
bool secrets_write_head(const struct secret_storage *storage, json_t *head, struct error *err)
    MUST_CHECK;
/* Stores a head whose labels alone have changed, and gives it its new version. That does not cost
 * its holder the lock. */
bool secrets_relabel_head(const struct secret_storage *storage, json_t *head, struct error *err)
    MUST_CHECK;
bool secrets_delete_head(const struct secret_storage *storage, const json_t *head,
                         struct error *err) MUST_CHECK;

/* Stores the parts of a new snapshot and names it in `head`, which is still to be written. */
bool secrets_write_snapshot(const struct secret_storage *storage, json_t *head,
                            const json_t *entries, struct error *err) MUST_CHECK;
/* Deletes the parts of the snapshots below `number`. Any that it misses go the next time. */
void secrets_sweep(const struct secret_storage *storage, const char *stack, int64_t number);
