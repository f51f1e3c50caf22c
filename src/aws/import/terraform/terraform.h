/* A Terraform state, as subjects of an import. Only ids are taken from it. */
#pragma once
#include "aws/import/import.h"

/* Start it as {0}. It owns its members. */
struct terraform_import {
    /* One for each managed resource instance, in the form of import.h. Each has its address as
     * `origin`, and has `block`, the address without any key. A part of another has `owners`, their
     * subjects, in place of `text`. */
    json_t *subjects;
    json_t *objects; /* those that are not parts */
    json_t *secrets; /* what the state marks as sensitive */
};

void terraform_import_release(struct terraform_import *terraform);

/* Takes a state of version 4, or what `terraform show -json` prints. No error quotes it. */
bool terraform_read(const char *name, const char *bytes, size_t length,
                    struct terraform_import *ret, struct error *err) MUST_CHECK;
/* After the reads. Terraform can forget only whole blocks, so this leaves out every instance of a
 * block if one has failed. Gives the `removed` blocks for the rest, which the caller frees. */
char *terraform_settle(struct terraform_import *terraform) NEVER_NULL;
