/* The objects of ACK's controllers in a cluster, as subjects of an import. */
#pragma once
#include "aws/import/import.h"

/* `resource` is the object's kind as kubectl takes it: "buckets.s3.services.k8s.aws". The caller
 * owns the subject. */
json_t *ack_make_subject(const json_t *object, const char *resource) NEVER_NULL;
/* After the reads: a shell script that has ACK let go of those that were imported. The caller frees
 * it. `kubectl` is that command with its flags. */
char *ack_release_script(const json_t *subjects, const json_t *kubectl) NEVER_NULL;
