/* The format of ~/.aws/config and ~/.aws/credentials. */
#pragma once
#include "base/error.h"

/* Gives {section: {key: value}}, the caller's; {} if there is no such file. Keys are in lower case,
 * and one indented under a key without a value is named `outer.inner`. An error never quotes the
 * file, which holds secrets. */
bool ini_read(const char *path, json_t **ret, struct error *err) MUST_CHECK;
