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
    const json_t *fields = imported->object->fields;
    const char *label = json_text_at(imported->subject, "label")
                            ?: json_text_at(imported->object->memo, "tags.Name");
    if (!label && imported->kind->name_path)
        label = json_text_at(fields, imported->kind->name_path);
    struct words others = {.rest = "name domainName serviceAccount url protocol "
                                   "distributionConfig.aliases.items[0] Name Tags.Name"};
    while (!label && words_next(&others))
        label = json_text_at(json_at(fields, "spec"), others.word);
    return label;
}

static char *plain_name(const struct imported *imported)
{
    const char *api_version = imported->kind->api_version;
    AUTO_FREE char *kind = hyphenate(imported->kind->name);
    AUTO_FREE char *label = hyphenate(label_of(imported));
    /* CEL reserves the word "function", and many services have a Cluster or a Rule. */
    if (!*label || text_equal(label, kind))
        return text_equal(kind, "function") || imported->type
                   ? text_format("%.*s-%s", (int)strcspn(api_version, "."), api_version, kind)
                   : TAKE(kind);
    if (isdigit((unsigned char)*label))
        return text_format("%s-%s", kind, label);
    AUTO_FREE char *ending = text_format("-%s", kind);
    return text_format("%s%s", label, text_ends_with(label, ending) ? "" : ending);
}

void import_name(struct imported_list *list)
{
    json_auto_t *taken = json_object();
    json_auto_t *last_numbers = json_object();
    for (size_t i = 0; i < list->count; i++) {
        struct imported *imported = &list->items[i];
        AUTO_FREE char *plain = plain_name(imported);
        json_int_t number = json_integer_value(json_object_get(last_numbers, plain));
        while (!imported->node_id) {
            AUTO_FREE char *name =
                ++number == 1 ? text_copy(plain) : text_format("%s-%lld", plain, number);
            AUTO_FREE char *id = camel_case(name);
            if (json_object_get(taken, id))
                continue;
            json_object_set_new(taken, id, json_true());
            imported->name = TAKE(name);
            imported->node_id = TAKE(id);
        }
        json_object_set_new(last_numbers, plain, json_integer(number));
    }
}
