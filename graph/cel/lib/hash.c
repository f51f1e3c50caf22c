/* kro's hashes. Objects are named after these, so their values may never change. */
#include "base/digest.h"
#include "graph/cel/lib/libraries.h"

#include <endian.h>
#include <openssl/evp.h>

static struct cel_value keep(const struct cel_call *call, const void *digest, size_t size)
{
    return bytes_value((struct span){cel_pool_copy(&call->run->pool, digest, size), size});
}

static struct cel_value fnv64a(const struct cel_call *call)
{
    struct span text = call->arguments[0].text;
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * UINT64_C(0x100000001B3);
    hash = htobe64(hash);
    return keep(call, &hash, sizeof hash);
}

static struct cel_value sha256(const struct cel_call *call)
{
    uint8_t digest[SHA256_SIZE];
    digest_sha256(call->arguments[0].text.data, call->arguments[0].text.length, digest);
    return keep(call, digest, sizeof digest);
}

static struct cel_value md5(const struct cel_call *call)
{
    struct span text = call->arguments[0].text;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!EVP_Digest(text.data, text.length, digest, &size, EVP_md5(), NULL))
        return cel_fail(call->run, "this system's OpenSSL does not allow MD5");
    return keep(call, digest, size);
}

const struct cel_overload cel_hash_library[] = {
    {"hash.fnv64a(string) -> bytes", fnv64a, .traits = TRAIT_NONE},
    {"hash.sha256(string) -> bytes", sha256, .traits = TRAIT_NONE},
    {"hash.md5(string) -> bytes", md5, .traits = TRAIT_NONE},
    {0},
};
