/* Node ids: what people called the object, then its kind, as in publicASubnet. */
#include "aws/import/parts.h"

#include <ctype.h>

enum { LONGEST_LABEL = 40 };

static bool starts_word(const char *text, size_t at)
{
    if (!at || !isalnum((unsigned char)text[at - 1]))
        return true;
    /* The last capital of an abbreviation begins the next word: NATGateway. */
    return isupper((unsigned char)text[at]) &&
           (!isupper((unsigned char)text[at - 1]) || islower((unsigned char)text[at + 1]));
}

/* The text's words in lower case, joined by hyphens. Those beyond LONGEST_LABEL are left off. */
static char *hyphenate(const char *text)
{
    AUTO_BUFFER words = {0};
    size_t whole_length = LONGEST_LABEL;
    for (size_t at = 0; text && text[at]; at++) {
        if (!isalnum((unsigned char)text[at]))
            continue;
        if (words.length && starts_word(text, at)) {
            whole_length = words.length;
            buffer_add_char(&words, '-');
        }
        buffer_add_char(&words, (char)tolower((unsigned char)text[at]));
        if (words.length > LONGEST_LABEL) {
            buffer_truncate(&words, whole_length);
            break;
        }
    }
    return buffer_take(&words);
}

static char *camel_case(const char *hyphenated)
{
    AUTO_BUFFER id = {0};
    for (const char *at = hyphenated; *at; at++) {
        bool is_initial = at > hyphenated && at[-1] == '-';
        if (*at != '-')
            buffer_add_char(&id, (char)(is_initial ? toupper((unsigned char)*at) : *at));
    }
    return buffer_take(&id);
}

/* Borrowed; NULL if nobody named it. */
static const char *label_of(const struct imported *imported)
{
    const json_t *spec = json_at(imported->object->fields, "spec");
    const char *name_path = imported->description->table->name_path;
    const char *label = json_text_at(imported->object->memo, "tags.Name");
    if (!label && name_path)
        label = json_text_at(spec, name_path);
    struct words others = {.rest = "name domainName serviceAccount url protocol "
                                   "distributionConfig.aliases.items[0]"};
    while (!label && words_next(&others))
        label = json_text_at(spec, others.word);
    return label;
}

static char *plain_name(const struct imported *imported)
{
    const struct aws_table *table = imported->description->table;
    AUTO_FREE char *kind = hyphenate(table->kind);
    AUTO_FREE char *label = hyphenate(label_of(imported));
    if (!*label || text_equal(label, kind)) /* CEL reserves the word "function" */
        return text_equal(kind, "function") ? text_format("%s-%s", table->service, kind)
                                            : TAKE(kind);
    if (isdigit((unsigned char)*label))
        return text_format("%s-%s", kind, label);
    AUTO_FREE char *ending = text_format("-%s", kind);
    return text_format("%s%s", label, text_ends_with(label, ending) ? "" : ending);
}

void import_name(struct imported_list *list)
{
    json_auto_t *taken = json_object();
    for (size_t i = 0; i < list->count; i++) {
        struct imported *imported = &list->items[i];
        AUTO_FREE char *plain = plain_name(imported);
        for (size_t number = 1; !imported->node_id; number++) {
            AUTO_FREE char *name =
                number == 1 ? text_copy(plain) : text_format("%s-%zu", plain, number);
            AUTO_FREE char *id = camel_case(name);
            if (json_object_get(taken, id))
                continue;
            json_object_set_new(taken, id, json_true());
            imported->name = TAKE(name);
            imported->node_id = TAKE(id);
        }
    }
}
