/* What the compiler refuses, so that its time and memory stay bounded. docs/reference/limits.md has
 * these. */
#pragma once

enum {
    LIMIT_FILE_BYTES = 32 << 20,
    LIMIT_FILE_VALUES = 2000000,
    LIMIT_INCLUDED_BYTES = 5 << 20, /* of a file or a zipped folder that a manifest takes in */
    LIMIT_ZIPPED_BYTES = 50 << 20,  /* of the files in such a folder */
    LIMIT_NESTING = 128,
    LIMIT_ALIAS_VALUES = 1000000, /* that aliases may add to one file */
    LIMIT_ALIAS_BYTES = 32 << 20,
    LIMIT_TYPE_NESTING = 16,      /* of [] and map[string] in a SimpleSchema type */
    LIMIT_SCHEMA_FIELDS = 100000, /* with custom types written out */
    LIMIT_NODES = 50000,          /* in one graph */
    LIMIT_DIMENSIONS = 10,
    LIMIT_COLLECTION = 1000,
    LIMIT_STACK_DEPTH = 16,
    LIMIT_ITEMS = 100000,            /* in one stack, with collections and nested stacks expanded */
    LIMIT_DEPENDENCIES = 10000000,   /* between those items */
    LIMIT_STEPS = 50000000,          /* of all its expressions, as CEL counts them */
    LIMIT_MANIFEST_BYTES = 16 << 20, /* of one rendered manifest */
    LIMIT_RENDERED_BYTES = 256 << 20, /* of all their manifests */
    LIMIT_ERRORS = 200,               /* reported by one run */
};
