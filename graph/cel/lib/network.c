/* Kubernetes' IP addresses and CIDR ranges. An address is kept as a range of full length. */
#include "graph/cel/lib/libraries.h"

#include <arpa/inet.h>
#include <stdio.h>

/* Has no padding, so that it can be compared as bytes. */
struct network {
    uint8_t size; /* 4 or 16 */
    uint8_t prefix_length;
    uint8_t bytes[16];
};

enum address_class { UNSPECIFIED, LOOPBACK, LINK_MULTICAST, LINK_UNICAST, GLOBAL_UNICAST, OTHER };

static int compare_networks(struct cel_run *run, const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct network));
}

static struct cel_value network_value(struct cel_run *run, enum cel_kind kind,
                                      struct network network)
{
    struct network *kept = cel_pool_allocate(&run->pool, 1, sizeof *kept);
    *kept = network;
    return opaque_value(kind, kept, compare_networks);
}

static struct network network_of(struct cel_value value)
{
    return *(const struct network *)value.opaque.data;
}

/* As in Kubernetes, an IPv4 address dressed as IPv6 is refused: programs disagree on its family. */
static bool read_address(struct span text, struct network *ret)
{
    static const uint8_t mapped_prefix[12] = {[10] = 0xFF, [11] = 0xFF};
    char terminated[INET6_ADDRSTRLEN] = {0};
    if (text.length >= sizeof terminated || !span_has_only(text, HEX_DIGITS ".:"))
        return false;
    snprintf(terminated, sizeof terminated, "%.*s", SPAN_FORMAT(text));

    bool is_v6 = strchr(terminated, ':') != NULL;
    *ret = (struct network){.size = is_v6 ? 16 : 4, .prefix_length = is_v6 ? 128 : 32};
    return inet_pton(is_v6 ? AF_INET6 : AF_INET, terminated, ret->bytes) == 1 &&
           memcmp(ret->bytes, mapped_prefix, sizeof mapped_prefix) != 0;
}

static bool read_range(struct span text, struct network *ret)
{
    uint64_t length;
    if (!read_address(span_take_until(&text, "/"), ret) || !span_skip(&text, "/") ||
        !span_to_unsigned(text, 10, &length) || length > ret->prefix_length ||
        (text.length > 1 && text.data[0] == '0'))
        return false;
    ret->prefix_length = (uint8_t)length;
    return true;
}

static struct cel_value parse_address(const struct cel_call *call)
{
    struct network address = {0};
    bool is_valid = read_address(call->arguments[0].text, &address);
    return parse_result(call, "an IP address", is_valid,
                        network_value(call->run, KIND_IP, address));
}

static struct cel_value parse_range(const struct cel_call *call)
{
    struct network range = {0};
    bool is_valid = read_range(call->arguments[0].text, &range);
    return parse_result(call, "a CIDR range", is_valid, network_value(call->run, KIND_CIDR, range));
}

static struct cel_value write_network(struct cel_run *run, struct cel_value value)
{
    struct network network = network_of(value);
    char address[INET6_ADDRSTRLEN] = {0};
    inet_ntop(network.size == 4 ? AF_INET : AF_INET6, network.bytes, address, sizeof address);

    AUTO_BUFFER text = {0};
    /* The C library writes ::a:b with dots, which is not the canonical form. */
    if (network.size == 16 && strchr(address, '.'))
        buffer_printf(&text, "::%x:%x", network.bytes[12] << 8 | network.bytes[13],
                      network.bytes[14] << 8 | network.bytes[15]);
    else
        buffer_add_text(&text, address);
    if (value.kind == KIND_CIDR)
        buffer_printf(&text, "/%d", network.prefix_length);
    return cel_take_string(run, &text);
}

static struct cel_value to_string(const struct cel_call *call)
{
    return write_network(call->run, call->arguments[0]);
}

static struct cel_value is_canonical(const struct cel_call *call)
{
    struct cel_value address = parse_address(call);
    if (address.kind == KIND_ERROR)
        return address;
    struct span canonical = write_network(call->run, address).text;
    return bool_value(span_compare(canonical, call->arguments[0].text) == 0);
}

static struct cel_value family(const struct cel_call *call)
{
    return int_value(network_of(call->arguments[0]).size == 4 ? 4 : 6);
}

static enum address_class classify_v4(const uint8_t *bytes)
{
    if (memcmp(bytes, "\0\0\0\0", 4) == 0)
        return UNSPECIFIED;
    if (bytes[0] == 127)
        return LOOPBACK;
    if (bytes[0] == 169 && bytes[1] == 254)
        return LINK_UNICAST;
    if (bytes[0] == 224 && bytes[1] == 0 && bytes[2] == 0)
        return LINK_MULTICAST;
    return (bytes[0] & 0xF0) == 224 || memcmp(bytes, "\xFF\xFF\xFF\xFF", 4) == 0 ? OTHER
                                                                                 : GLOBAL_UNICAST;
}

static enum address_class classify_v6(const uint8_t *bytes)
{
    static const uint8_t zeros[15];
    if (memcmp(bytes, zeros, sizeof zeros) == 0 && bytes[15] <= 1)
        return bytes[15] ? LOOPBACK : UNSPECIFIED;
    if (bytes[0] == 0xFF)
        return (bytes[1] & 0x0F) == 2 ? LINK_MULTICAST : OTHER;
    return bytes[0] == 0xFE && (bytes[1] & 0xC0) == 0x80 ? LINK_UNICAST : GLOBAL_UNICAST;
}

static struct cel_value is_of_class(const struct cel_call *call)
{
    struct network address = network_of(call->arguments[0]);
    enum address_class class = (address.size == 4 ? classify_v4 : classify_v6)(address.bytes);
    return bool_value((int)class == call->variant);
}

static struct network mask(struct network network, uint8_t prefix_length)
{
    network.prefix_length = prefix_length;
    for (unsigned bit = prefix_length; bit < 8 * sizeof network.bytes; bit++)
        network.bytes[bit / 8] &= ~(0x80U >> bit % 8);
    return network;
}

/* The variant is the kind that a string is read as. */
static struct cel_value contains(const struct cel_call *call)
{
    struct cel_value other = call->arguments[1];
    if (other.kind == KIND_STRING) {
        struct cel_call parse = {.run = call->run, .arguments = {other}, .count = 1};
        other = call->variant == KIND_IP ? parse_address(&parse) : parse_range(&parse);
    }
    if (other.kind == KIND_ERROR)
        return other;

    struct network outer = network_of(call->arguments[0]);
    struct network inner = network_of(other);
    if (inner.prefix_length < outer.prefix_length)
        return bool_value(false);
    outer = mask(outer, outer.prefix_length);
    inner = mask(inner, outer.prefix_length);
    return bool_value(compare_networks(call->run, &outer, &inner) == 0);
}

static struct cel_value address_of(const struct cel_call *call)
{
    struct network network = network_of(call->arguments[0]);
    network.prefix_length = (uint8_t)(8 * network.size);
    return network_value(call->run, KIND_IP, network);
}

static struct cel_value masked(const struct cel_call *call)
{
    struct network range = network_of(call->arguments[0]);
    return network_value(call->run, KIND_CIDR, mask(range, range.prefix_length));
}

/* The range at that index, of those with that prefix length that it divides into. */
static struct cel_value subnet(const struct cel_call *call)
{
    struct network whole = network_of(call->arguments[0]);
    int64_t length = call->arguments[1].integer;
    int64_t index = call->arguments[2].integer;
    if (length < whole.prefix_length || length > whole.size * 8)
        return cel_fail(call->run, "a /%d range has no /%lld subnets", whole.prefix_length,
                        (long long)length);
    int64_t bits = length - whole.prefix_length;
    if (index < 0 || (bits < 63 && index >> bits))
        return cel_fail(call->run, "a /%d range has no /%lld subnet with the index %lld",
                        whole.prefix_length, (long long)length, (long long)index);
    struct network part = mask(whole, whole.prefix_length);
    part.prefix_length = (uint8_t)length;
    for (int64_t bit = length - 1; index; bit--, index >>= 1)
        part.bytes[bit / 8] |= (uint8_t)((index & 1) << (7 - bit % 8));
    return network_value(call->run, KIND_CIDR, part);
}

static struct cel_value prefix_length_of(const struct cel_call *call)
{
    return int_value(network_of(call->arguments[0]).prefix_length);
}

const struct cel_overload cel_network_library[] = {
    {"ip(string) -> IP", parse_address, .traits = TRAIT_PARSES},
    {"isIP(string) -> bool", parse_address, .variant = ONLY_ASKS},
    {"ip.isCanonical(string) -> bool", is_canonical, .traits = TRAIT_NONE},
    {"string(IP) -> string", to_string, .traits = TRAIT_NONE},
    {"IP.family() -> int", family, .traits = TRAIT_NONE},
    {"IP.isUnspecified() -> bool", is_of_class, .variant = UNSPECIFIED},
    {"IP.isLoopback() -> bool", is_of_class, .variant = LOOPBACK},
    {"IP.isLinkLocalMulticast() -> bool", is_of_class, .variant = LINK_MULTICAST},
    {"IP.isLinkLocalUnicast() -> bool", is_of_class, .variant = LINK_UNICAST},
    {"IP.isGlobalUnicast() -> bool", is_of_class, .variant = GLOBAL_UNICAST},
    {"cidr(string) -> CIDR", parse_range, .traits = TRAIT_PARSES},
    {"isCIDR(string) -> bool", parse_range, .variant = ONLY_ASKS},
    {"string(CIDR) -> string", to_string, .traits = TRAIT_NONE},
    {"CIDR.containsIP(IP) -> bool", contains, .traits = TRAIT_NONE},
    {"CIDR.containsIP(string) -> bool", contains, .variant = KIND_IP},
    {"CIDR.containsCIDR(CIDR) -> bool", contains, .traits = TRAIT_NONE},
    {"CIDR.containsCIDR(string) -> bool", contains, .variant = KIND_CIDR},
    {"CIDR.ip() -> IP", address_of, .traits = TRAIT_NONE},
    {"CIDR.masked() -> CIDR", masked, .traits = TRAIT_NONE},
    {"CIDR.subnet(int, int) -> CIDR", subnet, .traits = TRAIT_NONE},
    {"CIDR.prefixLength() -> int", prefix_length_of, .traits = TRAIT_NONE},
    {0},
};
