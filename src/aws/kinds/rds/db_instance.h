/* The hooks of a DBInstance. */
#pragma once
#include "aws/driver/table.h"

#define DB_INSTANCE "dbInstanceIdentifier=$dbInstanceIdentifier "

void db_instance_check(const json_t *spec, json_t *problems);
bool db_instance_prepare(struct aws_task *task, const struct lifecycle *lifecycle,
                         struct error *err);
bool db_instance_create(struct aws_task *task, json_t *request, json_t **reply, struct error *err);
bool db_instance_observe(struct aws_task *task, struct error *err);
bool db_instance_modify(struct aws_task *task, json_t *request, json_t **reply, struct error *err);
bool db_instance_switch_power(struct aws_task *task, json_t *request, json_t **reply,
                              struct error *err);
bool db_instance_choose_snapshot(struct aws_task *task, json_t *request, struct error *err);
