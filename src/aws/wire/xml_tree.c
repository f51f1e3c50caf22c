#include "aws/wire/xml_tree.h"

#include "base/text.h"

#include <expat.h>
#include <limits.h>
#include <string.h>

enum { DEPTH_LIMIT = 64, ELEMENT_LIMIT = 2000000 };

struct builder {
    XML_Parser parser;
    struct xml_element *root;
    /* Only the innermost of these gains children, so none of them moves. */
    struct xml_element *open[DEPTH_LIMIT];
    size_t depth;
    size_t element_count;
    const char *complaint;
};

const char *xml_local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static void give_up(struct builder *builder, const char *complaint)
{
    builder->complaint = complaint;
    XML_StopParser(builder->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct builder *builder = context;
    if (builder->depth == DEPTH_LIMIT || ++builder->element_count > ELEMENT_LIMIT) {
        give_up(builder, "too many elements");
        return;
    }
    struct xml_element *parent = builder->depth ? builder->open[builder->depth - 1] : NULL;
    struct xml_element *element =
        parent ? APPEND(parent->children, parent->child_count) : builder->root;
    builder->open[builder->depth++] = element;

    element->name = text_copy(xml_local_name(name));
    element->attributes = *attributes ? json_object() : NULL;
    for (; *attributes; attributes += 2)
        json_object_set_new(element->attributes, xml_local_name(attributes[0]),
                            json_string(attributes[1]));
}

static void on_end(void *context, const char *name)
{
    struct builder *builder = context;
    if (!builder->complaint)
        builder->depth--;
}

static void on_text(void *context, const char *text, int length)
{
    struct builder *builder = context;
    struct xml_element *element = builder->open[builder->depth - 1];
    if (!element->child_count)
        buffer_add(&element->text, text, (size_t)length);
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_internal_subset)
{
    give_up(context, "it has a DOCTYPE");
}

bool xml_parse(const struct buffer *document, struct xml_element *ret, struct error *err)
{
    if (document->length > INT_MAX)
        return error_set(err, ERROR_UNCERTAIN, "the reply is too large");
    struct builder builder = {.parser = XML_ParserCreate(NULL), .root = ret};
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, on_start, on_end);
    XML_SetCharacterDataHandler(builder.parser, on_text);
    XML_SetStartDoctypeDeclHandler(builder.parser, on_doctype);

    const char *start = buffer_text(document) + strspn(buffer_text(document), " \t\r\n");
    int length = (int)(document->length - (size_t)(start - buffer_text(document)));
    if (XML_Parse(builder.parser, start, length, XML_TRUE) != XML_STATUS_OK && !builder.complaint)
        builder.complaint = XML_ErrorString(XML_GetErrorCode(builder.parser));
    XML_ParserFree(builder.parser);
    if (builder.complaint)
        return error_set(err, ERROR_UNCERTAIN, "the reply is not usable XML: %s",
                         builder.complaint);
    return true;
}

void xml_release(struct xml_element *element)
{
    for (size_t i = 0; i < element->child_count; i++)
        xml_release(&element->children[i]);
    free(element->children);
    free(element->name);
    buffer_release(&element->text);
    json_decref(element->attributes);
}

const struct xml_element *xml_child(const struct xml_element *element, const char *name)
{
    for (size_t i = 0; i < element->child_count; i++)
        if (strcmp(element->children[i].name, name) == 0)
            return &element->children[i];
    return NULL;
}

const struct xml_element *xml_descendant(const struct xml_element *element, const char *name)
{
    const struct xml_element *found = xml_child(element, name);
    for (size_t i = 0; !found && i < element->child_count; i++)
        found = xml_descendant(&element->children[i], name);
    return found;
}
