#include "graph/cel/value.h"

#include "base/text.h"

static const char *const kind_names[] = {
    [KIND_NULL] = "null_type",
    [KIND_BOOL] = "bool",
    [KIND_INT] = "int",
    [KIND_UINT] = "uint",
    [KIND_DOUBLE] = "double",
    [KIND_STRING] = "string",
    [KIND_BYTES] = "bytes",
    [KIND_TIMESTAMP] = "google.protobuf.Timestamp",
    [KIND_DURATION] = "google.protobuf.Duration",
    [KIND_LIST] = "list",
    [KIND_MAP] = "map",
    [KIND_TYPE] = "type",
    [KIND_OPTIONAL] = "optional_type",
    [KIND_IP] = "net.IP",
    [KIND_CIDR] = "net.CIDR",
    [KIND_URL] = "kubernetes.URL",
    [KIND_QUANTITY] = "kubernetes.Quantity",
    [KIND_SEMVER] = "kubernetes.Semver",
    [KIND_OMIT] = "kro.omit",
    [KIND_UNKNOWN] = "unknown",
    [KIND_ERROR] = "error",
    [KIND_DYN] = "dyn",
    [KIND_PARAMETER] = "parameter",
};

const char *cel_kind_name(enum cel_kind kind)
{
    return kind_names[kind];
}

bool cel_kind_named(const char *name, enum cel_kind *ret)
{
    for (enum cel_kind kind = KIND_NULL; kind < KIND_OMIT; kind++) {
        if (text_equal(name, kind_names[kind])) {
            *ret = kind;
            return true;
        }
    }
    return false;
}
