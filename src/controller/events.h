/* Kubernetes Events about served objects. */
#pragma once
#include "controller/runtime.h"

/* `type` is Normal or Warning. Failing to record an event is only logged. */
void record_event(const struct controller *controller, const json_t *object, const char *type,
                  const char *reason, const char *message);
