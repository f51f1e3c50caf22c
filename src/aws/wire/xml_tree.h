/* XML as a tree of elements. Namespace prefixes are dropped from every name. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* Owns its members. */
struct xml_element {
    char *name;
    struct buffer text;
    json_t *attributes; /* name to value; NULL if it has none */
    struct xml_element *children;
    size_t child_count;
};

#define AUTO_XML CLEANUP(xml_release) struct xml_element

/* Start `ret` as {0}, and release it whatever the outcome. A document that is malformed, has a
 * DOCTYPE, or is too deep or too large is ERROR_UNCERTAIN. */
bool xml_parse(const struct buffer *document, struct xml_element *ret, struct error *err)
    MUST_CHECK;
void xml_release(struct xml_element *element);

/* Borrowed; the first of that name, or NULL. */
const struct xml_element *xml_child(const struct xml_element *element, const char *name);
const struct xml_element *xml_descendant(const struct xml_element *element, const char *name);
const char *xml_local_name(const char *name);
