/* Builds values, and the places where they were written, from libyaml's events. */
#include "base/digest.h"
#include "base/json.h"
#include "base/placeholder.h"
#include "base/text.h"
#include "graph/limits.h"
#include "graph/yaml/internal.h"

#include <string.h>
#include <yaml.h>

/* How large a value is with its aliases written out. */
struct extent {
    size_t values;
    size_t bytes;
    size_t depth;
};

struct parsed {
    json_t *value; /* owned */
    const struct yaml_place *place;
    struct extent extent;
};

struct reader {
    struct yaml_file *file;
    yaml_parser_t parser;
    yaml_event_t event;
    json_t *errors;
    json_t *anchor_indexes; /* name -> index in `anchors` */
    struct parsed *anchors;
    size_t anchor_count;
    struct extent aliased;
    size_t depth;
    bool is_in_template;
};

/* These return false if reading cannot go on. A lesser fault only spoils its document. */
static bool read_node(struct reader *reader, struct parsed *ret);

static void parsed_release(struct parsed *parsed)
{
    json_decref(parsed->value);
}

static struct yaml_mark mark_of(yaml_mark_t mark)
{
    return (struct yaml_mark){(int)mark.line + 1, (int)mark.column + 1};
}

static bool report(struct reader *reader, struct yaml_mark mark, struct error *err)
{
    error_place(err, (struct position){reader->file->name, mark.line, mark.column});
    json_array_append_new(reader->errors, error_to_json(err));
    return json_array_size(reader->errors) < LIMIT_ERRORS;
}

static bool refuse(struct reader *reader, const char *what, int limit)
{
    struct error err;
    error_format(&err, ERROR_LIMIT, "the file goes beyond the limit of %d %s", limit, what);
    report(reader, mark_of(reader->event.start_mark), &err);
    return false;
}

static bool report_syntax(struct reader *reader, struct yaml_mark mark, int first_line,
                          struct error *err)
{
    error_place(err, (struct position){reader->file->name, mark.line, mark.column});
    yaml_explain(reader->file, first_line, err);
    report(reader, mark, err);
    return false;
}

/* The text is valid UTF-8 by now, but libyaml refuses some characters. */
static bool report_character(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    struct error err;
    error_format(&err, ERROR_INVALID, "YAML cannot hold the control character U+%04X",
                 (unsigned)parser->problem_value);
    if (parser->problem_value == 0) /* as in UTF-32 */
        error_format_hint(&err, YAML_ENCODING_HINT);
    report(reader, yaml_mark_after(reader->file->text, parser->problem_offset), &err);
    return false;
}

static bool advance(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_READER_ERROR)
        return report_character(reader);

    struct error err;
    struct yaml_mark mark = mark_of(parser->problem_mark);
    int first_line = parser->context ? mark_of(parser->context_mark).line : mark.line;
    error_format(&err, ERROR_INVALID, "malformed YAML: %s", parser->problem);
    if (first_line != mark.line)
        error_format_hint(&err, "this was found %s that starts on line %d", parser->context,
                          first_line);
    return report_syntax(reader, mark, first_line, &err);
}

/* What is written in block style ends at the start of the next line. */
static int last_line_of(const yaml_event_t *event)
{
    return (int)event->end_mark.line + (event->end_mark.column > 0);
}

static struct yaml_place *place_new(struct reader *reader)
{
    struct yaml_place *place = NEW(struct yaml_place);
    place->mark = mark_of(reader->event.start_mark);
    place->last_line = last_line_of(&reader->event);
    *APPEND(reader->file->places, reader->file->place_count) = place;
    return place;
}

static void extent_include(struct extent *whole, struct extent part)
{
    whole->values += part.values;
    whole->bytes += part.bytes;
    if (part.depth >= whole->depth)
        whole->depth = part.depth + 1;
}

static bool decode_binary(const char *text, size_t length, json_t **ret, struct error *err)
{
    AUTO_BUFFER bytes = {0};
    if (!base64_decode(text, length, &bytes) || strlen(buffer_text(&bytes)) != bytes.length ||
        !(*ret = json_string(buffer_text(&bytes))))
        return error_set(err, ERROR_INVALID, "a !!binary value must be base64 of UTF-8 text");
    return true;
}

static bool resolve_scalar(const struct reader *reader, json_t **ret, struct error *err)
{
    const yaml_event_t *event = &reader->event;
    const char *text = (const char *)event->data.scalar.value;
    const char *tag = (const char *)event->data.scalar.tag;
    size_t length = event->data.scalar.length;

    if (strlen(text) != length)
        return error_set(err, ERROR_INVALID, "text cannot hold the character U+0000");
    if (text_equal(tag, "tag:yaml.org,2002:binary"))
        return decode_binary(text, length, ret, err);
    bool is_text = tag ? text_equal(tag, YAML_STR_TAG) || text_equal(tag, "!") ||
                             text_equal(tag, YAML_TIMESTAMP_TAG)
                       : event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    is_text |= reader->is_in_template && text_starts_with(tag, "!");
    *ret = is_text ? json_stringn_nocheck(text, length)
                   : (reader->is_in_template ? yaml_resolve_in_template
                                             : yaml_resolve_plain)(text, length);
    if (*ret)
        return true;
    error_format(err, ERROR_INVALID, "%s is not a number that JSON can hold", text);
    return error_hint(err, "put it in quotes if it is text");
}

static bool read_scalar(struct reader *reader, struct parsed *ret)
{
    struct yaml_place *place = place_new(reader);
    struct error err;
    place->is_scalar = true;
    *ret = (struct parsed){.place = place, .extent = {1, reader->event.data.scalar.length, 0}};
    if (resolve_scalar(reader, &ret->value, &err))
        return true;
    ret->value = json_null();
    return report(reader, place->mark, &err);
}

/* Its error does not quote the name, which may be a password that starts with a star. */
static bool read_alias(struct reader *reader, struct parsed *ret)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const json_t *index = json_object_get(reader->anchor_indexes, name);
    if (!index) {
        struct error err;
        error_format(&err, ERROR_INVALID,
                     "no complete anchor of that name comes before this alias");
        error_format_hint(&err, "put the value in quotes if it is text that starts with *");
        *ret = (struct parsed){.value = json_object(), .place = place_new(reader)};
        return report(reader, mark_of(reader->event.start_mark), &err);
    }
    *ret = reader->anchors[json_integer_value(index)];
    json_incref(ret->value);
    extent_include(&reader->aliased, ret->extent);
    if (reader->aliased.values > LIMIT_ALIAS_VALUES)
        return refuse(reader, "values added by aliases", LIMIT_ALIAS_VALUES);
    if (reader->aliased.bytes > LIMIT_ALIAS_BYTES)
        return refuse(reader, "MiB added by aliases", LIMIT_ALIAS_BYTES >> 20);
    if (reader->depth + ret->extent.depth > LIMIT_NESTING)
        return refuse(reader, "levels of nesting", LIMIT_NESTING);
    return true;
}

static bool read_sequence(struct reader *reader, struct parsed *ret)
{
    struct yaml_place *place = place_new(reader);
    *ret = (struct parsed){json_array(), place, {.values = 1, .depth = 1}};
    while (advance(reader)) {
        place->last_line = last_line_of(&reader->event);
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        CLEANUP(parsed_release) struct parsed element = {0};
        struct yaml_mark mark = mark_of(reader->event.start_mark);
        if (!read_node(reader, &element))
            return false;
        json_array_append(ret->value, element.value);
        *APPEND(place->members, place->member_count) =
            (struct yaml_member){NULL, mark, element.place};
        extent_include(&ret->extent, element.extent);
    }
    return false;
}

/* Takes the members of `source` that the mapping does not have yet. */
static bool merge_mapping(json_t *mapping, struct yaml_place *place, const json_t *source,
                          const struct yaml_place *source_place)
{
    if (!json_is_object(source))
        return false;
    for (size_t i = 0; i < source_place->member_count; i++) {
        struct yaml_member member = source_place->members[i];
        if (json_object_get(mapping, member.key))
            continue;
        json_object_set_nocheck(mapping, member.key, json_object_get(source, member.key));
        member.key = text_copy(member.key);
        *APPEND(place->members, place->member_count) = member;
    }
    return true;
}

static bool merge_sources(json_t *mapping, struct yaml_place *place, const struct parsed *sources)
{
    if (!json_is_array(sources->value))
        return merge_mapping(mapping, place, sources->value, sources->place);
    for (size_t i = 0; i < json_array_size(sources->value); i++)
        if (!merge_mapping(mapping, place, json_array_get(sources->value, i),
                           yaml_place_element(sources->place, i)))
            return false;
    return true;
}

static bool add_member(struct reader *reader, json_t *mapping, struct yaml_place *place,
                       struct yaml_mark mark, const json_t *key, const struct parsed *member)
{
    struct error err;
    AUTO_FREE char *name =
        json_is_string(key) ? text_copy(json_string_value(key)) : json_canonical(key);
    if (placeholder_key_is_reserved(name)) {
        error_format(&err, ERROR_INVALID, "a key cannot start with the noncharacter U+FDD0");
        return report(reader, mark, &err);
    }
    if (!json_object_get(mapping, name)) {
        json_object_set_nocheck(mapping, name, member->value);
        *APPEND(place->members, place->member_count) =
            (struct yaml_member){TAKE(name), mark, member->place};
        return true;
    }
    /* Only a repeat that says something else leaves doubt. */
    if (json_equal(json_object_get(mapping, name), member->value))
        return true;
    error_format(&err, ERROR_INVALID, "duplicate key \"%s\"", name);
    for (size_t i = 0; i < place->member_count; i++)
        if (text_equal(place->members[i].key, name))
            error_format_hint(&err, "it is also on line %d; keep one, or put --- between documents",
                              place->members[i].mark.line);
    return report(reader, mark, &err);
}

static bool is_merge_key(const yaml_event_t *event)
{
    return event->type == YAML_SCALAR_EVENT &&
           event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           text_equal((const char *)event->data.scalar.value, "<<");
}

/* The value of a mapping's <<, which is applied last so that the mapping's own keys win. */
struct merge {
    struct parsed sources;
    struct yaml_mark mark;
};

static void merge_release(struct merge *merge)
{
    parsed_release(&merge->sources);
}

/* The current event starts the key. */
static bool read_member(struct reader *reader, struct parsed *mapping, struct yaml_place *place,
                        struct merge *merge)
{
    CLEANUP(parsed_release) struct parsed key = {0}, member = {0};
    struct yaml_mark mark = mark_of(reader->event.start_mark);
    bool merges = is_merge_key(&reader->event);
    struct error err;
    if (!read_node(reader, &key))
        return false;
    if (!key.place->is_scalar || json_is_null(key.value)) {
        error_format(&err, ERROR_INVALID, "malformed YAML: a key must be text");
        return report_syntax(reader, mark, mark.line, &err);
    }
    if (reader->depth == 1 && !place->member_count &&
        yaml_starts_template(json_string_value(key.value)))
        reader->is_in_template = reader->file->has_template = true;
    if (!advance(reader) || !read_node(reader, &member))
        return false;
    extent_include(&mapping->extent, member.extent);
    mapping->extent.bytes += key.extent.bytes;

    if (!merges)
        return add_member(reader, mapping->value, place, mark, key.value, &member);
    if (merge->sources.value) {
        error_format(&err, ERROR_INVALID, "duplicate key \"<<\"");
        error_format_hint(&err, "to merge several mappings, write <<: [*first, *second]");
        return report(reader, mark, &err);
    }
    *merge = (struct merge){{.value = TAKE(member.value), .place = member.place}, mark};
    return true;
}

static bool read_mapping(struct reader *reader, struct parsed *ret)
{
    struct yaml_place *place = place_new(reader);
    CLEANUP(merge_release) struct merge merge = {0};
    *ret = (struct parsed){json_object(), place, {.values = 1, .depth = 1}};
    for (;;) {
        if (!advance(reader))
            return false;
        place->last_line = last_line_of(&reader->event);
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            break;
        if (!read_member(reader, ret, place, &merge))
            return false;
    }
    if (!merge.sources.value || merge_sources(ret->value, place, &merge.sources))
        return true;
    struct error err;
    error_format(&err, ERROR_INVALID, "<< needs a mapping, or a list of mappings");
    return report(reader, merge.mark, &err);
}

static bool check_tag(struct reader *reader, const char *tag)
{
    if (!tag || text_equal(tag, "!") || text_starts_with(tag, "tag:yaml.org,2002:"))
        return true;
    struct error err;
    error_format(&err, ERROR_INVALID, "unknown YAML tag"); /* not quoted: it may be a password */
    error_format_hint(&err, "put the value in quotes if it is text that starts with !");
    return report(reader, mark_of(reader->event.start_mark), &err);
}

static void add_anchor(struct reader *reader, const char *name, const struct parsed *parsed)
{
    json_object_set_new(reader->anchor_indexes, name,
                        json_integer((json_int_t)reader->anchor_count));
    *APPEND(reader->anchors, reader->anchor_count) = *parsed;
    json_incref(parsed->value);
}

static bool read_node(struct reader *reader, struct parsed *ret)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, ret);
    if (reader->file->place_count >= LIMIT_FILE_VALUES)
        return refuse(reader, "keys and values", LIMIT_FILE_VALUES);

    bool (*read)(struct reader *, struct parsed *) = read_scalar;
    const yaml_char_t *anchor = event->data.scalar.anchor, *tag = event->data.scalar.tag;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        read = read_sequence;
        anchor = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        read = read_mapping;
        anchor = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
    }
    if (read != read_scalar && reader->depth >= LIMIT_NESTING)
        return refuse(reader, "levels of nesting", LIMIT_NESTING);

    AUTO_FREE char *name = anchor ? text_copy((const char *)anchor) : NULL;
    reader->depth++;
    AUTO_FREE char *function =
        reader->is_in_template ? yaml_function_of_tag((const char *)tag) : NULL;
    if ((!function && !check_tag(reader, (const char *)tag)) || !read(reader, ret))
        return false;
    if (function) {
        struct yaml_place *call = yaml_place_like(reader->file, ret->place);
        yaml_place_add(call, function, ret->place);
        *ret = (struct parsed){json_pack("{so}", function, ret->value), call, ret->extent};
    }
    reader->depth--;
    if (name)
        add_anchor(reader, name, ret);
    return true;
}

static void add_document(struct yaml_file *file, const struct parsed *root, bool is_template)
{
    *APPEND(file->documents, file->document_count) =
        (struct yaml_document){json_incref(root->value), root->place, is_template};
}

static void read_documents(struct reader *reader)
{
    while (advance(reader) && reader->event.type != YAML_STREAM_END_EVENT) {
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        CLEANUP(parsed_release) struct parsed root = {0};
        size_t known_errors = json_array_size(reader->errors);
        reader->is_in_template = false;
        if (!advance(reader) || !read_node(reader, &root))
            return;
        /* Until the document has ended, this may be only the start of something malformed. */
        if (!advance(reader))
            return;
        if (json_array_size(reader->errors) == known_errors && !json_is_null(root.value))
            add_document(reader->file, &root, reader->is_in_template);
    }
}

void yaml_read_documents(struct yaml_file *file, json_t *errors)
{
    yaml_index_lines(file);
    struct reader reader = {.file = file, .errors = errors, .anchor_indexes = json_object()};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)file->text, file->length);
    read_documents(&reader);

    for (size_t i = 0; i < reader.anchor_count; i++)
        parsed_release(&reader.anchors[i]);
    free(reader.anchors);
    json_decref(reader.anchor_indexes);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
}
