/* What kinds that name a certificate have in common. */
#pragma once
#include "aws/driver/table.h"

/* Always false. A certificate is ready before it is issued, so that its DNS records can be made.
 * If `err`, a refusal of the certificate, has no other cause than that, it becomes a wait. */
bool acm_await_issue(struct aws_task *task, const char *arn, struct error *err);
