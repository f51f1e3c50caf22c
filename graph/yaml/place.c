/* From a path in a document to a place in its file, and from there to the text. */
#include "base/path_step.h"
#include "base/text.h"
#include "base/utf8.h"
#include "graph/yaml/internal.h"

#include <string.h>

enum { EXCERPT_WIDTH = 120, EXCERPT_LEAD = 60, LINES_PER_INDEX = 64 };

static const struct yaml_member *member_named(const struct yaml_place *place, const char *key,
                                              size_t length)
{
    for (size_t i = 0; place && i < place->member_count; i++) {
        const char *name = place->members[i].key;
        if (name && !strncmp(name, key, length) && !name[length])
            return &place->members[i];
    }
    return NULL;
}

static const struct yaml_member *member_at(const struct yaml_place *place, size_t index)
{
    return place && index < place->member_count ? &place->members[index] : NULL;
}

const struct yaml_place *yaml_place_member(const struct yaml_place *place, const char *key)
{
    const struct yaml_member *member = member_named(place, key, strlen(key));
    return member ? member->place : NULL;
}

const struct yaml_place *yaml_place_element(const struct yaml_place *place, size_t index)
{
    const struct yaml_member *member = member_at(place, index);
    return member ? member->place : NULL;
}

struct yaml_place *yaml_place_like(struct yaml_file *file, const struct yaml_place *model)
{
    struct yaml_place *place = NEW(struct yaml_place);
    *place = (struct yaml_place){model->mark, .last_line = model->last_line};
    return *APPEND(file->places, file->place_count) = place;
}

void yaml_place_add(struct yaml_place *place, const char *key, const struct yaml_place *member)
{
    *APPEND(place->members, place->member_count) =
        (struct yaml_member){text_copy(key), member->mark, member};
}

void yaml_place_alias(struct yaml_place *place, const char *key, const struct yaml_place *model,
                      const char *model_key)
{
    const struct yaml_member *member = member_named(model, model_key, strlen(model_key));
    if (member)
        *APPEND(place->members, place->member_count) =
            (struct yaml_member){text_copy(key), member->mark, member->place};
}

/* Follows the first step of *path and moves past it. */
static const struct yaml_member *follow(const struct yaml_place *place, const char **path)
{
    AUTO_PATH_STEP step = {0};
    *path = path_step_read(*path, &step);
    return step.key ? member_named(place, step.key, step.key_length) : member_at(place, step.index);
}

struct position yaml_locate(const struct yaml_file *file, const struct yaml_place *place,
                            const char *path, enum yaml_part part)
{
    if (!file || !place)
        return (struct position){.file = file ? file->name : NULL};
    struct yaml_mark mark = place->mark;
    while (*path) {
        const struct yaml_member *member = follow(place, &path);
        if (!member)
            break;
        place = member->place;
        mark = place->is_scalar && part == YAML_AT_VALUE ? place->mark : member->mark;
    }
    return (struct position){file->name, mark.line, mark.column};
}

bool yaml_covers_line(const struct yaml_place *place, const char *path, int line)
{
    while (place && *path) {
        const struct yaml_member *member = follow(place, &path);
        if (member && !*path && member->mark.line == line)
            return true;
        place = member ? member->place : NULL;
    }
    return place && place->mark.line <= line && line <= place->last_line;
}

struct yaml_mark yaml_mark_after(const char *text, size_t length)
{
    struct yaml_mark mark = {1, 1};
    for (size_t i = 0; i < length; i++) {
        mark.line += text[i] == '\n';
        mark.column = text[i] == '\n' ? 1 : mark.column + !utf8_is_continuation(text[i]);
    }
    return mark;
}

void yaml_index_lines(struct yaml_file *file)
{
    size_t line = 0;
    for (const char *at = file->text; *at; at += *at == '\n') {
        if (line++ % LINES_PER_INDEX == 0)
            *APPEND(file->line_starts, file->line_start_count) = (size_t)(at - file->text);
        at = strchrnul(at, '\n');
    }
}

const char *yaml_line(const struct yaml_file *file, int line)
{
    if (line < 1 || (size_t)(line - 1) / LINES_PER_INDEX >= file->line_start_count)
        return NULL;
    const char *at = file->text + file->line_starts[(line - 1) / LINES_PER_INDEX];
    for (int skipped = 0; skipped < (line - 1) % LINES_PER_INDEX; skipped++) {
        at = strchrnul(at, '\n');
        at += *at == '\n';
    }
    return *at ? at : NULL;
}

static const char *skip_characters(const char *at, int count)
{
    for (; count > 0 && *at && *at != '\n'; count--)
        do
            at++;
        while (utf8_is_continuation(*at));
    return at;
}

/* Walks the value and its source side by side. Quotes, escapes and folding only add to the source
 * or change its white space, so each other character of the value is the next such in the source.
 */
struct position yaml_locate_within(const struct yaml_file *file, const struct yaml_place *place,
                                   const char *path, const char *value, size_t offset)
{
    struct position start = yaml_locate(file, place, path, YAML_AT_VALUE), where = start;
    const char *source = file ? yaml_line(file, start.line) : NULL;
    if (!source)
        return start;
    source = skip_characters(source, start.column - 1);

    enum { LONGEST_GAP = 512 };
    const char *wanted = value + strspn(value, " \t\n");
    for (size_t gap = 0; *source && *wanted && gap < LONGEST_GAP; source++, gap++) {
        if (*source == *wanted) {
            if ((size_t)(wanted - value) >= offset || !wanted[1])
                return where;
            wanted += 1 + strspn(wanted + 1, " \t\n");
            gap = 0;
        }
        where.line += *source == '\n';
        where.column = *source == '\n' ? 1 : where.column + !utf8_is_continuation(source[1]);
    }
    return start;
}

/* Whether a terminal would act on the character, or let it reorder the line. */
static bool is_unsafe(uint32_t character)
{
    return character < ' ' || (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *yaml_excerpt(const struct yaml_file *file, struct position where)
{
    const char *at = yaml_line(file, where.line);
    if (!at)
        return NULL;
    int hidden = where.column > EXCERPT_WIDTH ? where.column - EXCERPT_LEAD : 0;
    at = skip_characters(at, hidden);
    const char *end = skip_characters(at, EXCERPT_WIDTH);

    AUTO_BUFFER excerpt = {0};
    buffer_add_text(&excerpt, hidden ? "..." : "");
    int caret = (int)excerpt.length + (where.column > 0 ? where.column : 1) - hidden;
    while (at < end) {
        uint32_t character = 0;
        size_t size = text_decode_utf8(at, (size_t)(end - at), &character);
        if (is_unsafe(character))
            buffer_add_text(&excerpt, character == '\t' ? "\u2192" : "\uFFFD");
        else
            buffer_add(&excerpt, at, size);
        at += size ? size : 1;
    }
    buffer_printf(&excerpt, "%s\n%*s", *end && *end != '\n' ? "..." : "", caret, "^");
    return buffer_take(&excerpt);
}
