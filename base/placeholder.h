/* Two kinds of value that travel inside JSON documents: one that is not known yet, and one that is
 * secret. Each is an object with a single reserved key, which input may not contain.
 *
 * Functions that return `json_t *` give the caller a reference, and share what they did not
 * change. All of them accept NULL. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

#define SECRET_DISPLAY "(sensitive)"

/* Whatever reads outside data must refuse such a key, or the data could forge a placeholder. */
bool placeholder_key_is_reserved(const char *key);

/* `source` says what the value waits for, as in "${vpc.status.vpcID}". */
json_t *unknown_new(const char *source);
/* Borrowed; NULL unless `value` itself is unknown. */
const char *unknown_source(const json_t *value);
bool unknown_within(const json_t *value);
/* Adds the source of each unknown in `value` to an array of texts. */
void unknown_sources_collect(const json_t *value, json_t *sources);

/* Borrows `value`. Wrapping a secret or an unknown again changes nothing. */
json_t *secret_new(const json_t *value);
/* Borrowed; NULL unless `value` itself is a secret. */
json_t *secret_content(const json_t *value);
bool secret_within(const json_t *value);
/* A secret whose content is SECRET_DISPLAY is only a mask: its real value was never there. */
bool mask_within(const json_t *value);
/* With each text that is SECRET_DISPLAY made such a secret. */
json_t *masks_wrap(const json_t *value);

/* With every secret unwrapped: only for what is sent to a service. */
json_t *secret_reveal(const json_t *value);
/* With every secret replaced by what `replace` returns for its content. */
json_t *secret_replace(const json_t *value,
                       json_t *(*replace)(const json_t *content, void *context), void *context);

/* Safe to show: each unknown becomes its source and each secret SECRET_DISPLAY. */
json_t *placeholder_display(const json_t *value);
