/* The annotations that say how the controller moves a definition's instances to a new revision. */
#pragma once
#include "graph/lifecycle.h"

#include <stdint.h>

#define ANNOTATION_ROLLOUT ANNOTATION_PREFIX "rollout"
#define ANNOTATION_ROLLOUT_DEADLINE ANNOTATION_ROLLOUT "-deadline"
#define ANNOTATION_ROLLOUT_ORDER ANNOTATION_ROLLOUT "-order"
#define ANNOTATION_ROLLOUT_PAUSED ANNOTATION_ROLLOUT "-paused"
#define ANNOTATION_ROLLOUT_RESUME ANNOTATION_ROLLOUT "-resume"
#define ANNOTATION_ROLLOUT_SOAK ANNOTATION_ROLLOUT "-soak"
#define ANNOTATION_ROLLOUT_UNDO ANNOTATION_ROLLOUT "-undo"
/* On an instance: the revision to which it is pinned. */
#define ANNOTATION_REVISION ANNOTATION_PREFIX "revision"
/* On an instance or its definition. */
#define ANNOTATION_APPROVAL ANNOTATION_PREFIX "approval"

enum { ROLLOUT_STEP_LIMIT = 32, ROLLOUT_DEADLINE_MS = 60 * 60 * 1000 };

struct rollout_step {
    int64_t amount; /* of all the instances that have moved by its end */
    bool is_percentage;
};

/* Its texts are borrowed from the document, and may be NULL. */
struct rollout_settings {
    struct rollout_step steps[ROLLOUT_STEP_LIMIT + 1]; /* the last is always 100% */
    size_t step_count;                                 /* 0 if all move at once */
    const char *order;
    int64_t soak_ms;
    int64_t deadline_ms;
    bool rolls_back;
    bool is_paused;
    const char *resume; /* each new value resumes once */
    int64_t undo;       /* the revision to go back from, or 0 */
};

/* A misspelt name of one of these annotations is an error too: it would move all at once. */
bool rollout_settings_read(const json_t *definition, struct rollout_settings *ret,
                           struct error *err) MUST_CHECK;

/* How many of `total` instances a step takes. */
size_t rollout_step_size(struct rollout_step step, size_t total);
/* The index of the first entry of `order` that the labels match, or else the number of entries. */
size_t rollout_rank(const char *order, const json_t *labels);

/* Gives 0 for NULL, and -1 for a text that is not a revision's number. */
int64_t revision_parse(const char *text);
/* Checks ANNOTATION_REVISION and ANNOTATION_APPROVAL. */
bool instance_annotations_check(const json_t *document, struct error *err) MUST_CHECK;
