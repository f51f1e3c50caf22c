/* Between a resource model, which is what Cloud Control takes and gives, and the engine's forms.
 * Nothing here sends a request. Results are the caller's. */
#pragma once
#include "aws/cloudcontrol/type.h"
#include "resource/object.h"

/* A manifest's spec, which may hold unknowns, as the engine compares it: no nulls, and tags as a
 * map. */
json_t *cc_fields_of(const struct cc_type *type, const json_t *spec) NEVER_NULL;
/* The model for such fields, with these marks among its tags. `marks` may be NULL. */
json_t *cc_model_of(const struct cc_type *type, const json_t *fields, const json_t *marks)
    NEVER_NULL;
/* `managed` are the fields that are wanted of it, and may be NULL. */
struct object *cc_object_of(const struct cc_type *type, const json_t *identity, const json_t *model,
                            const json_t *managed) NEVER_NULL;

/* {property: value}, or NULL if the spec lacks what makes one. */
json_t *cc_key_of(const struct cc_type *type, const json_t *spec);
/* Whether the model has that key. What the list was asked by (`parents`, or NULL) is taken as met.
 */
bool cc_has_key(const struct cc_type *type, const json_t *model, const json_t *key,
                const json_t *parents);
/* {property: text} for each part of the identifier; NULL unless `values` has them all, nested as in
 * a model or flat as in a key. */
json_t *cc_identity_in(const struct cc_type *type, const json_t *values);
/* From an Identifier of the API; NULL if its parts cannot be told apart. */
json_t *cc_identity_parse(const struct cc_type *type, const char *identifier);
/* For the API, and for people. */
char *cc_identifier_of(const struct cc_type *type, const json_t *identity) NEVER_NULL;
char *cc_id_of(const struct cc_type *type, const json_t *identity) NEVER_NULL;

/* tags.c */

/* {key: its text, or the rest of its entry if that has more than a value}. */
json_t *cc_tags_to_map(const json_t *tags);
json_t *cc_tags_from_map(const struct cc_type *type, const json_t *map, const json_t *marks)
    NEVER_NULL;
/* Takes the marks out of a map of tags, and gives them, or NULL. AWS's own tags are dropped too. */
json_t *cc_take_marks(json_t *map);

/* patch.c */

/* The JSON Patch that gives the object the `fields` at `paths`, and `marks`. It has every
 * write-only value of `fields` too, as an update would otherwise lose them. It is empty if there is
 * nothing to send. */
json_t *cc_patch(const struct cc_type *type, const struct object *object, const json_t *fields,
                 const json_t *paths, const json_t *marks) NEVER_NULL;
/* Whether an update needs values that no read gives. */
bool cc_resends_values(const struct cc_type *type);
