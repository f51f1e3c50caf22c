/* kro's seeded values. Objects are named after these, so their values may never change. */
#include "base/digest.h"
#include "graph/cel/lib/libraries.h"

static uint64_t read_big_endian(const uint8_t *bytes, size_t count)
{
    uint64_t number = 0;
    for (size_t i = 0; i < count; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* Each character comes from four bytes of one digest, so the result repeats after eight. */
static struct cel_value seeded_string(const struct cel_call *call)
{
    static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    if (call->arguments[0].integer <= 0)
        return cel_fail(call->run, "random.seededString() needs a length above zero");
    size_t length = call->arguments[0].natural;
    if (!cel_fits(call->run, length))
        return cel_stopped(call->run);

    uint8_t digest[SHA256_SIZE];
    digest_sha256(call->arguments[1].text.data, call->arguments[1].text.length, digest);
    char *text = cel_pool_allocate(&call->run->pool, length, 1);
    for (size_t i = 0; i < length && cel_spend(call->run, 1); i++)
        text[i] = alphabet[read_big_endian(digest + i * 4 % SHA256_SIZE, 4) % strlen(alphabet)];
    return string_value((struct span){text, length});
}

static struct cel_value seeded_int(const struct cel_call *call)
{
    struct cel_value lowest = call->arguments[0];
    struct cel_value beyond = call->arguments[1];
    if (lowest.integer >= beyond.integer)
        return cel_fail(call->run, "random.seededInt() needs a minimum below its maximum");

    uint8_t digest[SHA256_SIZE];
    digest_sha256(call->arguments[2].text.data, call->arguments[2].text.length, digest);
    uint64_t offset = read_big_endian(digest, 8) % (beyond.natural - lowest.natural);
    return int_value((int64_t)(lowest.natural + offset));
}

const struct cel_overload cel_random_library[] = {
    {"random.seededString(int, string) -> string", seeded_string, .traits = TRAIT_NONE},
    {"random.seededInt(int, int, string) -> int", seeded_int, .traits = TRAIT_NONE},
    {0},
};
