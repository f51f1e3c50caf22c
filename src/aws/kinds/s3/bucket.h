/* The hooks of a Bucket that are about the bucket itself, rather than one of its settings. */
#pragma once
#include "aws/driver/table.h"

/* Names are global, so every request says whose bucket it means. */
#define BUCKET "bucket=$name expectedBucketOwner=$account "

void bucket_check(const json_t *spec, json_t *problems);
bool bucket_prepare(struct aws_task *task, const struct lifecycle *lifecycle, struct error *err);
bool bucket_name_region(struct aws_task *task, json_t *request, struct error *err);
bool bucket_search(struct aws_task *task, json_t *request, json_t **reply, struct error *err);
bool bucket_read(struct aws_task *task, json_t *request, json_t **reply, struct error *err);
bool bucket_empty_if_asked(struct aws_task *task, struct error *err);
bool bucket_find_creation_time(struct aws_task *task, struct error *err);
