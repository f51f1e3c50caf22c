/* The controller's log: one JSON object a line. */
#pragma once
#include "base/error.h"

typedef void log_sink(const char *line);

/* Takes the reference to `fields`, an object or NULL. */
void log_info(log_sink *sink, const char *message, json_t *fields);
void log_error(log_sink *sink, const char *message, json_t *fields);
/* For something that failed for `err`, and will be tried again. */
void log_setback(log_sink *sink, const char *message, const char *subject, const struct error *err);
