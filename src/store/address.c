#include "store/address.h"

#include "base/text.h"
#include "store/kube_store.h"
#include "store/s3_store.h"
#include "store/sqlite.h"

#include <ctype.h>
#include <string.h>

#define KUBE_SCHEME "kube://"

/* One slash is enough, so that a mistyped "s3:/bucket" does not become an empty local store. */
bool store_address_is_local(const char *address)
{
    while (isalnum((unsigned char)*address))
        address++;
    return !text_starts_with(address, ":/");
}

bool store_open(const char *address, struct aws_client *aws, struct kube *kube, struct store **ret,
                struct error *err)
{
    if (store_address_is_local(address)) {
        *ret = sqlite_store_new(address);
        return true;
    }
    if (text_starts_with(address, "s3://"))
        return s3_store_open(aws, address, ret, err);
    if (text_starts_with(address, KUBE_SCHEME))
        return kube_store_open(kube, address + strlen(KUBE_SCHEME), ret, err);

    error_format(err, ERROR_INVALID, "\"%s\" is not the address of a store", address);
    return error_hint(err, "give a directory, s3://BUCKET/PREFIX or kube://NAMESPACE");
}
