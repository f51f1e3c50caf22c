/* The rules of a security group. AWS merges rules that share their ports, so they are compared in
 * a normal form, in which each rule has exactly one peer. */
#pragma once
#include "aws/driver/table.h"

/* A new list in normal form. A group that a rule leaves unnamed is the one called `own_name`. */
json_t *security_rules_split(const json_t *rules, const json_t *own_name);
void security_rules_check(const json_t *spec, const char *field, json_t *problems);
/* Gives the observed rules the names of the groups that the manifest knows by name. */
bool security_rules_name_groups(struct aws_task *task, const char *field, struct error *err)
    MUST_CHECK;
/* `direction` is "Ingress" or "Egress". */
bool security_rules_write(struct aws_task *task, const char *field, const char *direction,
                          struct error *err) MUST_CHECK;
