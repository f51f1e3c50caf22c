/* The store that keeps each stack in one S3 object: see docs/reference/s3-state.md. */
#pragma once
#include "store/store.h"

struct aws_client;

/* `url` is s3://BUCKET/PREFIX, and may end in ?lock-seconds=N. Sends nothing yet, but has its
 * `location`. Borrows `client` until the store is closed. */
bool s3_store_open(struct aws_client *client, const char *url, struct store **ret,
                   struct error *err) MUST_CHECK;
