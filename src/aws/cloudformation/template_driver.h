/* The driver for what a template needs and Cloud Control lacks: assets, custom resources, and the
 * work of CDK's helpers. It reads local files and runs programs, so the controller does not have
 * it. */
#pragma once
#include "driver/driver.h"

/* Borrows `direct`, from aws_driver_new(), and acts as whoever that does. */
struct driver *template_driver_new(struct driver *direct) NEVER_NULL;
void template_driver_free(struct driver *driver);
