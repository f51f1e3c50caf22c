/* Opens the store that an address names: a directory, s3://BUCKET/PREFIX or kube://NAMESPACE. */
#pragma once
#include "store/store.h"

#define DEFAULT_STORE_ADDRESS ".stackctl"

struct aws_client;
struct kube;

/* Sends and creates nothing yet. The store borrows the clients; the caller closes it. */
bool store_open(const char *address, struct aws_client *aws, struct kube *kube, struct store **ret,
                struct error *err) MUST_CHECK;
bool store_address_is_local(const char *address);
