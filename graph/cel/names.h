/* What a name in an expression stands for: a macro's variable, the scope's, or else a type. */
#pragma once
#include "graph/cel/syntax.h"

struct cel_meaning {
    enum { MEANS_NOTHING, MEANS_LOCAL, MEANS_VARIABLE, MEANS_TYPE } kind;
    union {
        const struct cel_local *local;
        struct cel_variable variable;
        enum cel_kind type;
    };
};

/* Of a name, or of a select that is one dotted name, as net.IP is where `net` means nothing. */
struct cel_meaning cel_resolve(const struct cel_node *node, const struct cel_local *locals,
                               const struct cel_scope *scope);
