/* The way back from error_to_json(), for errors in input. */
#pragma once
#include "base/error.h"

/* Borrows the file's name. */
struct position input_error_position(const json_t *error);
/* The kind is ERROR_LIMIT, or else ERROR_INVALID. */
void input_error_from_json(const json_t *error, struct error *ret);
