/* What a type's schema does not say. Lists are words with spaces between them. */
#pragma once
#include <stdbool.h>

struct cc_override {
    const char *name; /* "ec2/Route" */
    /* The properties that AWS lets only one object have at once. One that a manifest leaves out
     * must be unset in a match too. */
    const char *key;
    /* "Property=service/Kind": the object whose marks stand for those that this one cannot carry.
     */
    const char *parent;
    const char *ref; /* the properties that Ref gives, joined by "|", if not the identifier's */
    const char
        *sent_once; /* write-only properties that are acted on each time that they are sent */
    bool holds_data;
};

/* Never NULL: a type with no row has an empty one. */
const struct cc_override *cc_override_of(const char *name);
