/* Keeping secret values out of records and reports once a driver has had them in the clear.
 *
 * Secrets are tracked by path. A list counts as one value, since a driver may reorder it;
 * conceal_list.h looks inside. Results
 * are the caller's. */
#pragma once
#include "base/error.h"

/* Appends the path of each wrapped secret in `value`. */
void secret_paths_collect(const json_t *value, json_t *paths);
/* Appends each text in `value`, at any depth. */
void secret_texts_collect(const json_t *value, json_t *texts);
/* Those of `texts` that are too long to turn up anywhere by chance. */
json_t *secret_texts_distinctive(const json_t *texts) NEVER_NULL;
/* Appends the paths of the values in `fields` that contain one of `texts`. */
void secret_paths_trace(const json_t *fields, const json_t *texts, json_t *paths);
/* Whether `path` lies within one of `paths`, or one of them within it. */
bool paths_overlap(const json_t *paths, const char *path);

json_t *conceal_hash(const json_t *leaf, const char *key) NEVER_NULL;
/* With each value at or below `paths` replaced by its keyed hash. */
json_t *conceal_by_hash(const json_t *fields, const json_t *paths, const char *key);
/* With each value at or below `paths` wrapped as a secret. */
json_t *conceal_by_wrapping(const json_t *value, const json_t *paths);
bool is_concealed(const json_t *value);
bool concealed_within(const json_t *value);
/* Appends the path of each hash in `fields`, or of the list that it is in. */
void concealed_paths_collect(const json_t *fields, json_t *paths);

/* With each of `texts` blotted out, for messages in which a service repeats what it was sent. */
char *conceal_in_text(const char *text, const json_t *texts) NEVER_NULL;
void conceal_in_error(struct error *err, const json_t *texts);