/* What IAM's kinds have in common. */
#pragma once
#include "aws/driver/table.h"

/* `object` is the word in the operations' names, and `target` the binding that names the object. */
#define IAM_TAGGING(object, target)                                                                \
    {                                                                                              \
        .read = "tags", .put = CALL("Tag" object, target " tags=$tags"),                           \
        .drop = CALL("Untag" object, target " tagKeys=$keys"),                                     \
    }

/* IAM returns policy documents URL-encoded. Gives a new string, or NULL if `encoded` is none. */
json_t *iam_decode_document(const json_t *encoded);
/* An is_met for policy documents, which AWS stores in a normal form of its own. */
bool iam_policy_is_met(const json_t *want, const json_t *have);
/* For a `check` hook: the field, if it is known, must be a JSON object. */
void iam_check_document(const json_t *spec, const char *path, json_t *problems);
/* For a `check` hook: spec.path, if it is known, must begin and end with a slash. */
void iam_check_path(const json_t *spec, json_t *problems);
