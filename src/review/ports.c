/* Which ports are opened, and to whom. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "review/access_parts.h"
#include "review/wording.h"

#define PEER_FIELDS                                                                                \
    "ipRanges.cidrIP ipv6Ranges.cidrIPv6 prefixListIDs.prefixListID CidrIp CidrIpv6 "              \
    "SourcePrefixListId DestinationPrefixListId SourceSecurityGroupId SourceSecurityGroupName "    \
    "DestinationSecurityGroupId"
#define ANYWHERE "0.0.0.0/0"
#define PRIVATE_RANGES "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 127.0.0.0/8 fc00::/7"

/* A range of public addresses with a prefix this short is as good as the whole internet. */
enum { LAST_PORT = 65535, WIDE_PREFIX = 8 };

struct range {
    int family;
    unsigned char address[sizeof(struct in6_addr)];
    long prefix;
};

static bool range_parse(const char *text, struct range *ret)
{
    AUTO_FREE char *address = text_copy_part(text, strcspn(text, "/"));
    *ret = (struct range){.family = strchr(address, ':') ? AF_INET6 : AF_INET};
    ret->prefix = text[strlen(address)] ? strtol(text + strlen(address) + 1, NULL, 10) : -1;
    return ret->prefix >= 0 && ret->prefix <= 128 &&
           inet_pton(ret->family, address, ret->address) == 1;
}

static bool peer_covers(const char *outer_text, const char *inner_text)
{
    struct range outer, inner;
    if (!range_parse(outer_text, &outer) || !range_parse(inner_text, &inner))
        return text_equal(outer_text, inner_text);
    for (long bit = 0; bit < outer.prefix; bit++)
        if ((outer.address[bit / 8] ^ inner.address[bit / 8]) & (0x80 >> bit % 8))
            return false;
    return outer.family == inner.family && outer.prefix <= inner.prefix;
}

static bool peer_is_internet(const char *peer)
{
    for (struct words each = {.rest = PRIVATE_RANGES}; words_next(&each);)
        if (peer_covers(each.word, peer))
            return false;
    struct range range;
    return range_parse(peer, &range) && range.prefix <= WIDE_PREFIX;
}

static const char *protocol_name(const char *given)
{
    static const char *const names[][2] = {
        {"all", "-1"}, {"tcp", "6"}, {"udp", "17"}, {"icmp", "1"}, {"icmpv6", "58"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(given, names[i][0]) == 0 || text_equal(given, names[i][1]))
            return names[i][0];
    return given;
}

/* A port that is left out, or not known, may be any. */
static json_int_t port_or(const char *text, json_int_t fallback)
{
    return text && *text && !text[strspn(text, "0123456789")] ? strtoll(text, NULL, 10) : fallback;
}

/* Appends {protocol, fromPort, toPort, peer} for each peer. */
static void add_openings(json_t *openings, const char *protocol, const char *from, const char *to,
                         const json_t *peers)
{
    protocol = protocol_name(protocol);
    bool has_ports = !text_equal(protocol, "all");
    for (size_t i = 0; i < json_array_size(peers); i++) {
        AUTO_FREE char *peer = wording_bare(json_array_get(peers, i));
        json_array_append_new(openings,
                              json_pack("{ss, sI, sI, ss}", "protocol", protocol, "fromPort",
                                        port_or(has_ports ? from : NULL, 0), "toPort",
                                        port_or(has_ports ? to : NULL, LAST_PORT), "peer", peer));
    }
}

static json_t *peers_of(const json_t *rule)
{
    json_auto_t *pairs = values_at(rule, "userIDGroupPairs");
    json_t *peers = values_at(rule, PEER_FIELDS);
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_t *pair = json_array_get(pairs, i);
        /* A group that is given by name is read back with both. */
        AUTO_FREE char *group = text_at(pair, "groupName groupID");
        json_array_append_new(peers, group ? json_string(group) : json_incref(pair));
    }
    json_auto_t *ranges = values_at(rule, "ipRanges ipv6Ranges prefixListIDs");
    json_auto_t *unknown = json_strings_sorted(ranges);
    json_array_extend(peers, unknown);
    return peers;
}

/* A rule that cannot be read is appended as the text that stands for it. */
static void add_group_rules(json_t *openings, const json_t *fields, const char *paths)
{
    json_auto_t *rules = values_at(fields, paths);
    size_t index;
    json_t *rule;
    json_array_foreach (rules, index, rule) {
        AUTO_FREE char *protocol = text_at(rule, "ipProtocol");
        AUTO_FREE char *from = text_at(rule, "fromPort"), *to = text_at(rule, "toPort");
        json_auto_t *peers = peers_of(rule);
        if (json_is_string(rule))
            json_array_append(openings, rule);
        add_openings(openings, protocol ?: "all", from, to, peers);
    }
}

static json_t *ranges_or_anywhere(const json_t *fields, const char *path)
{
    json_t *ranges = values_at(fields, path);
    if (json_is_blank(ranges))
        json_array_append_new(ranges, json_string(ANYWHERE));
    return ranges;
}

static void add_cluster_endpoint(json_t *openings, const json_t *fields)
{
    AUTO_FREE char *is_public = text_at(fields, "spec.resourcesVPCConfig.endpointPublicAccess");
    json_auto_t *peers = ranges_or_anywhere(fields, "spec.resourcesVPCConfig.publicAccessCIDRs");
    if (!text_equal(is_public, "false"))
        add_openings(openings, "tcp", "443", "443", peers);
}

static bool is_internal_balancer(const json_t *service)
{
    const char *name;
    json_t *value;
    json_object_foreach (json_at(service, "metadata.annotations"), name, value)
        if ((text_ends_with(name, "-internal") && !text_equal(json_string_value(value), "false")) ||
            (strstr(name, "load-balancer") && json_is_string(value) &&
             strcasecmp(json_string_value(value), "internal") == 0))
            return true;
    return false;
}

static void add_service_ports(json_t *openings, const json_t *service)
{
    const char *type = json_text_at(service, "spec.type");
    if (!text_is_one_of(type, "LoadBalancer NodePort"))
        return;
    json_auto_t *peers = text_equal(type, "NodePort") || is_internal_balancer(service)
                             ? json_pack("[s]", "the cluster's network")
                             : ranges_or_anywhere(service, "spec.loadBalancerSourceRanges");
    json_auto_t *ports = values_at(service, "spec.ports");
    for (size_t i = 0; i < json_array_size(ports); i++) {
        AUTO_FREE char *protocol = text_at(json_array_get(ports, i), "protocol");
        AUTO_FREE char *port = text_at(json_array_get(ports, i), "port");
        add_openings(openings, protocol ?: "tcp", port, port, peers);
    }
}

static json_t *openings_of(const char *type, const json_t *fields, bool is_inbound)
{
    json_t *openings = json_array();
    if (!fields)
        return openings;
    if (text_equal(type, "ec2/SecurityGroup"))
        add_group_rules(openings, fields,
                        is_inbound ? "spec.ingressRules spec.SecurityGroupIngress"
                                   : "spec.egressRules spec.SecurityGroupEgress");
    if (text_equal(type, is_inbound ? "ec2/SecurityGroupIngress" : "ec2/SecurityGroupEgress"))
        add_group_rules(openings, fields, "spec");
    if (is_inbound && text_equal(type, "eks/Cluster"))
        add_cluster_endpoint(openings, fields);
    if (is_inbound && text_equal(type, "/Service"))
        add_service_ports(openings, fields);
    return openings;
}

static json_int_t port_of(const json_t *opening, const char *end)
{
    return json_integer_value(json_object_get(opening, end));
}

static bool was_open(const json_t *olds, const json_t *new)
{
    size_t index;
    json_t *old;
    json_array_foreach (olds, index, old)
        if (json_equal(old, new) ||
            (json_is_object(old) && json_is_object(new) &&
             (text_equal(json_text_at(old, "protocol"), "all") ||
              json_equal(json_at(old, "protocol"), json_at(new, "protocol"))) &&
             port_of(old, "fromPort") <= port_of(new, "fromPort") &&
             port_of(old, "toPort") >= port_of(new, "toPort") &&
             peer_covers(json_text_at(old, "peer"), json_text_at(new, "peer"))))
            return true;
    return false;
}

static void add_opened(const struct access_review *review, json_t *opening, bool is_inbound)
{
    const char *protocol = json_text_at(opening, "protocol"), *peer = json_text_at(opening, "peer");
    json_int_t from = port_of(opening, "fromPort"), to = port_of(opening, "toPort");
    bool is_every_port = from == 0 && to == LAST_PORT;
    AUTO_FREE char *ports = text_equal(protocol, "all")          ? text_copy("every port")
                            : text_starts_with(protocol, "icmp") ? text_copy(protocol)
                            : is_every_port ? text_format("every %s port", protocol)
                            : from == to    ? text_format("%s port %lld", protocol, from)
                                            : text_format("%s ports %lld-%lld", protocol, from, to);
    AUTO_FREE char *whom =
        text_ends_with(peer, "/0") ? text_format("anywhere (%s)", peer) : text_copy(peer);
    json_t *entry = is_inbound ? access_add(review, "ingress", "opens %s to %s", ports, whom)
                               : access_add(review, "egress", "may reach %s of %s", ports, whom);
    json_array_append_new(json_object_get(entry, "who"), json_string(peer));
    access_flag(entry, "public", is_inbound && peer_is_internet(peer));
    access_flag(entry, "broad", is_inbound && is_every_port && !text_starts_with(protocol, "icmp"));
    json_object_update(entry, opening);
    json_object_del(entry, "peer");
}

void review_ports(const struct access_review *review)
{
    for (int is_inbound = 1; is_inbound >= 0; is_inbound--) {
        json_auto_t *old = openings_of(review->type, review->before, is_inbound);
        json_auto_t *new = openings_of(review->type, review->after, is_inbound);
        size_t index;
        json_t *opening;
        json_array_foreach (new, index, opening) {
            if (was_open(old, opening))
                continue;
            if (json_is_string(opening))
                access_add_unknown(review, "a rule", opening);
            else
                add_opened(review, opening, is_inbound);
        }
    }
}
