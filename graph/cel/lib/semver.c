/* Kubernetes' semantic versions. */
#include "graph/cel/lib/libraries.h"

enum { MAJOR, MINOR, PATCH, NUMBER_COUNT };

struct version {
    uint64_t numbers[NUMBER_COUNT];
    struct span prerelease;
};

static struct span take_identifier(struct span *rest)
{
    struct span identifier = span_take_until(rest, ".");
    span_skip(rest, ".");
    return identifier;
}

/* Numbers come before words, and have no leading zeros. */
static int compare_identifiers(struct span left, struct span right)
{
    bool is_number = span_has_only(left, DIGITS);
    if (is_number != span_has_only(right, DIGITS))
        return is_number ? -1 : 1;
    if (is_number && left.length != right.length)
        return left.length < right.length ? -1 : 1;
    return span_compare(left, right);
}

static int compare_versions(struct cel_run *run, const void *left_version,
                            const void *right_version)
{
    struct version left = *(const struct version *)left_version;
    struct version right = *(const struct version *)right_version;
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        if (left.numbers[i] != right.numbers[i])
            return left.numbers[i] < right.numbers[i] ? -1 : 1;
    if (!left.prerelease.length || !right.prerelease.length)
        return !left.prerelease.length - !right.prerelease.length;

    cel_spend(run, left.prerelease.length + right.prerelease.length);
    while (left.prerelease.length && right.prerelease.length) {
        int order = compare_identifiers(take_identifier(&left.prerelease),
                                        take_identifier(&right.prerelease));
        if (order)
            return order;
    }
    return (left.prerelease.length > 0) - (right.prerelease.length > 0);
}

static bool has_leading_zero(struct span identifier)
{
    return identifier.length > 1 && identifier.data[0] == '0' && span_has_only(identifier, DIGITS);
}

static bool are_identifiers(struct span text, bool allows_leading_zeros)
{
    do {
        struct span identifier = span_take_while(&text, LETTERS DIGITS "-");
        if (!identifier.length || (!allows_leading_zeros && has_leading_zero(identifier)))
            return false;
    } while (span_skip(&text, "."));
    return text.length == 0;
}

/* A loose version may have a "v", leading zeros, and no minor or patch number. */
static bool read_version(struct span text, bool is_loose, struct version *ret)
{
    ret->prerelease = span_of("");
    if (is_loose)
        span_skip(&text, "v");
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        if (i > MAJOR && !span_skip(&text, "."))
            return is_loose && !text.length;
        struct span digits = span_take_while(&text, DIGITS);
        if (!span_to_unsigned(digits, 10, &ret->numbers[i]) ||
            (!is_loose && has_leading_zero(digits)))
            return false;
    }
    if (span_skip(&text, "-")) {
        ret->prerelease = span_take_until(&text, "+");
        if (!are_identifiers(ret->prerelease, false))
            return false;
    }
    return !text.length || (span_skip(&text, "+") && are_identifiers(text, true));
}

static struct cel_value parse_version(const struct cel_call *call)
{
    struct version *version = cel_pool_allocate(&call->run->pool, 1, sizeof *version);
    bool is_loose = call->count > 1 && call->arguments[1].truth;
    return parse_result(call, "a semantic version",
                        read_version(call->arguments[0].text, is_loose, version),
                        opaque_value(KIND_SEMVER, version, compare_versions));
}

static struct cel_value get_number(const struct cel_call *call)
{
    const struct version *version = call->arguments[0].opaque.data;
    return int_value((int64_t)version->numbers[call->variant]);
}

const struct cel_overload cel_semver_library[] = {
    {"semver(string) -> Semver", parse_version, .traits = TRAIT_PARSES},
    {"semver(string, bool) -> Semver", parse_version, .traits = TRAIT_NONE},
    {"isSemver(string) -> bool", parse_version, .variant = ONLY_ASKS},
    {"isSemver(string, bool) -> bool", parse_version, .variant = ONLY_ASKS},
    {"Semver.major() -> int", get_number, .variant = MAJOR},
    {"Semver.minor() -> int", get_number, .variant = MINOR},
    {"Semver.patch() -> int", get_number, .variant = PATCH},
    {"Semver.compareTo(Semver) -> int", cel_compare_opaque, .traits = TRAIT_NONE},
    {"Semver.isLessThan(Semver) -> bool", cel_compare_opaque, .variant = -1},
    {"Semver.isGreaterThan(Semver) -> bool", cel_compare_opaque, .variant = 1},
    {0},
};
