#include "aws/kinds/ec2/cidr.h"

#include <arpa/inet.h>
#include <string.h>

struct block {
    uint8_t address[16];
    unsigned long address_bits;
    unsigned long prefix_bits;
};

static bool parse_block(const char *text, struct block *ret)
{
    const char *slash = text ? strchr(text, '/') : NULL;
    if (!slash || !slash[1] || slash[1 + strspn(slash + 1, "0123456789")])
        return false;
    AUTO_FREE char *address = text_copy_part(text, (size_t)(slash - text));
    bool is_v6 = strchr(address, ':') != NULL;
    ret->address_bits = is_v6 ? 128 : 32;
    ret->prefix_bits = strtoul(slash + 1, NULL, 10);
    return inet_pton(is_v6 ? AF_INET6 : AF_INET, address, ret->address) == 1 &&
           ret->prefix_bits <= ret->address_bits;
}

static bool bit_at(const struct block *block, size_t index)
{
    return (block->address[index / 8] & (0x80U >> (index % 8))) != 0;
}

bool cidr_is_block(const char *text)
{
    return parse_block(text, &(struct block){0});
}

bool cidr_normalise(struct aws_task *task, const char *text, json_t **ret, struct error *err)
{
    struct block block = {0};
    if (!parse_block(text, &block))
        return error_set(err, ERROR_INVALID, "it must be a CIDR block");
    for (size_t i = block.prefix_bits; i < block.address_bits; i++)
        block.address[i / 8] &= (uint8_t) ~(0x80U >> (i % 8));
    char address[INET6_ADDRSTRLEN];
    inet_ntop(block.address_bits == 32 ? AF_INET : AF_INET6, block.address, address,
              sizeof address);
    *ret = json_sprintf("%s/%lu", address, block.prefix_bits);
    return true;
}

bool cidr_blocks_overlap(const char *left, const char *right)
{
    struct block one = {0};
    struct block other = {0};
    if (!parse_block(left, &one) || !parse_block(right, &other) ||
        one.address_bits != other.address_bits)
        return false;
    for (size_t i = 0; i < one.prefix_bits && i < other.prefix_bits; i++)
        if (bit_at(&one, i) != bit_at(&other, i))
            return false;
    return true;
}

void cidr_check(const json_t *block, const char *path, json_t *problems)
{
    const char *text = json_string_value(block);
    struct block parsed = {0};
    if (!text)
        return;
    if (!parse_block(text, &parsed)) {
        aws_problem(problems, path, "%s must be a CIDR block, such as 10.0.0.0/16", path);
        return;
    }
    /* AWS would clear them, and the block would then never be the one that was asked for. */
    for (size_t i = parsed.prefix_bits; i < parsed.address_bits; i++) {
        if (bit_at(&parsed, i)) {
            aws_problem(problems, path, "%s has address bits set beyond its /%lu", path,
                        parsed.prefix_bits);
            return;
        }
    }
}
