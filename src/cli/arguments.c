#include "cli/arguments.h"

#include "graph/base/json.h"
#include "graph/base/text.h"

#include <ctype.h>
#include <string.h>

enum { LARGEST_NUMBER = 1024 };

json_t *words_split(const char *text)
{
    json_t *words = json_array();
    for (const char *at = text ? text : ""; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        json_array_append_new(words, json_stringn(at, length));
        at += length;
    }
    return words;
}

/* 0 unless the text is a whole number in range. */
static int64_t parse_number(const char *text)
{
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && number <= LARGEST_NUMBER ? number : 0;
}

static double take_unit_ms(const char **text)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_starts_with(*text, units[i].name)) {
            *text += strlen(units[i].name);
            return units[i].milliseconds;
        }
    return 0;
}

/* As "90s" or "1h30m"; 0 unless it lies between a millisecond and a year. */
static int64_t parse_duration_ms(const char *text)
{
    const double year_ms = 365 * 24 * 3600e3;
    double total = 0;
    while (*text) {
        char *end = NULL;
        double amount = strtod(text, &end);
        if (end == text || end != text + strspn(text, "0123456789."))
            return 0;
        text = end;
        double unit = take_unit_ms(&text);
        if (unit == 0)
            return 0;
        total += amount * unit;
    }
    return total <= year_ms ? (int64_t)total : 0;
}

static bool is_utf8(const char *text)
{
    json_auto_t *string = json_string(text);
    return string != NULL;
}

static bool check_choice(const char *name, const char *value, const char *choices,
                         struct error *err)
{
    json_auto_t *allowed = words_split(choices);
    if (json_strings_have(allowed, value))
        return true;
    AUTO_FREE char *listed = json_strings_join(allowed, ", ");
    return error_set(err, ERROR_INVALID, "--%s is one of %s here, not \"%s\"", name, listed, value);
}

static bool check_value(const struct flag_description *flag, const char *value, struct error *err)
{
    if (flag->type == TYPE_SWITCH)
        return text_equal(value, "true") || text_equal(value, "false") ||
               error_set(err, ERROR_INVALID, "--%s takes no value", flag->name);
    if (!value || !*value)
        return error_set(err, ERROR_INVALID, "--%s needs a value: %s", flag->name,
                         flag->value_name);
    if (flag->type != TYPE_PATH && !is_utf8(value))
        return error_set(err, ERROR_INVALID, "the value of --%s is not UTF-8", flag->name);
    if (flag->type == TYPE_SETTING && (value[0] == '=' || !strchr(value, '=')))
        return error_set(err, ERROR_INVALID, "--%s takes %s", flag->name, flag->value_name);
    if (flag->type == TYPE_NUMBER && !parse_number(value))
        return error_set(err, ERROR_INVALID, "--%s takes a number from 1 to %d, not \"%s\"",
                         flag->name, LARGEST_NUMBER, value);
    if (flag->type == TYPE_DURATION && !parse_duration_ms(value))
        return error_set(err, ERROR_INVALID,
                         "--%s takes a duration such as 500ms, 90s or 1h30m, not \"%s\"",
                         flag->name, value);
    return !flag->choices || check_choice(flag->name, value, flag->choices, err);
}

static bool refuse_unknown_flag(const char *word, struct error *err)
{
    /* Cut before its value, which may be a secret. */
    AUTO_FREE char *name = text_copy_part(word, strcspn(word, "="));
    struct suggestion suggestion = {.word = name + strspn(name, "-")};
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        suggestion_offer(&suggestion, flags[flag].name);

    if (text_equal(suggestion.word, "auto-approve"))
        suggestion.best = flags[FLAG_YES].name;

    error_format(err, ERROR_INVALID, "unknown flag %s", name);
    if (suggestion.best)
        return error_hint(err, "did you mean --%s?", suggestion.best);
    return error_hint(err, "--help lists the flags");
}

static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

/* Moves *index past the flag's value, if that is a word of its own. */
static bool take_flag(struct arguments *arguments, int count, char *const *words, int *index,
                      struct error *err)
{
    const char *value = NULL;
    enum flag flag = flag_find(words[*index], &value);
    if (flag == FLAG_COUNT)
        return refuse_unknown_flag(words[*index], err);

    if (!value && flags[flag].type == TYPE_SWITCH)
        value = "true";
    else if (!value && *index + 1 < count && !looks_like_flag(words[*index + 1]))
        value = words[++*index];
    if (!check_value(&flags[flag], value, err))
        return false;

    if (!arguments->values[flag])
        arguments->values[flag] = json_array();
    json_array_append_new(arguments->values[flag], json_string_nocheck(value));
    return true;
}

static bool take_words(struct arguments *arguments, int count, char *const *words,
                       struct error *err)
{
    bool ok = true;
    bool flags_ended = false;
    for (int i = 0; i < count; i++) {
        struct error later;
        if (flags_ended || !looks_like_flag(words[i]))
            json_array_append_new(arguments->operands, json_string_nocheck(words[i]));
        else if (text_equal(words[i], "--"))
            flags_ended = true;
        else if (!take_flag(arguments, count, words, &i, ok ? err : &later))
            ok = false;
    }
    return ok;
}

static bool refuse_unknown_command(const char *word, struct error *err)
{
    static const char *const synonyms[][2] = {
        {"destroy", "delete"}, {"down", "delete"},   {"rm", "delete"},       {"up", "apply"},
        {"deploy", "apply"},   {"diff", "plan"},     {"ls", "list"},         {"get", "list"},
        {"synth", "render"},   {"lint", "validate"}, {"describe", "status"},
    };
    AUTO_FREE char *family = text_format("%s ", word);
    json_auto_t *members = json_array();
    struct suggestion suggestion = {.word = word};
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        if (text_starts_with(command->name, family))
            json_strings_add(members, command->name + strlen(family));
        if (command->summary)
            suggestion_offer(&suggestion, command->name);
    }
    if (json_array_size(members) > 0) {
        AUTO_FREE char *listed = json_strings_join(members, ", ");
        return error_set(err, ERROR_ABSENT, "%s is followed by one of %s", word, listed);
    }
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (text_equal(word, synonyms[i][0]))
            suggestion.best = synonyms[i][1];

    error_format(err, ERROR_INVALID, "unknown command \"%s\"", word);
    if (suggestion.best)
        return error_hint(err, "did you mean \"%s\"?", suggestion.best);
    return error_hint(err, "stackctl --help lists the commands");
}

bool arguments_find_command(const json_t *words, const struct command **ret, struct error *err)
{
    const char *first = json_text_at(words, "[0]");
    const char *second = json_text_at(words, "[1]");
    AUTO_FREE char *both = text_format("%s %s", first, second ? second : "");
    *ret = command_find(both);
    if (!*ret)
        *ret = command_find(first);
    return *ret || refuse_unknown_command(first, err);
}

static bool check_operands(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    json_auto_t *names = words_split(command->operands);
    size_t given = json_array_size(arguments->operands);

    const char *next = json_string_value(json_array_get(names, given));
    if (next && next[0] != '[')
        error_format(err, ERROR_INVALID, "%s needs %s", command->name, next);
    else if (given > json_array_size(names) && !text_ends_with(command->operands, "..."))
        error_format(err, ERROR_INVALID, "%s takes %s", command->name,
                     command->operands ? "fewer arguments" : "no arguments");
    else
        return true;

    if (!command->operands && flag_is_in(command->flags, FLAG_FILE))
        return error_hint(err, "put -f before each file or directory");
    return error_hint(err, "usage: stackctl %s %s", command->name,
                      command->operands ? command->operands : "[flags]");
}

static bool check_against_command(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    AUTO_FREE char *why = text_format("is not a flag of %s", command->name);
    if (!arguments_exclude(arguments, ~command_flags(command), why, err))
        return command == &apply_command && arguments_has(arguments, FLAG_DRY_RUN)
                   ? error_hint(err, "stackctl plan shows what apply would do")
                   : error_hint(err, "stackctl %s --help lists its flags", command->name);

    AUTO_FREE char *formats = command_formats(command);
    const char *format = arguments_text(arguments, FLAG_OUTPUT);
    return (!format || check_choice("output", format, formats, err)) &&
           check_operands(arguments, err);
}

bool arguments_parse(struct arguments *arguments, int count, char *const *words, struct error *err)
{
    arguments->operands = json_array();
    if (!take_words(arguments, count, words, err))
        return false;

    if (arguments_has(arguments, FLAG_VERSION)) {
        arguments->command = &version_command;
        return true;
    }
    if (arguments_has(arguments, FLAG_HELP) || json_array_size(arguments->operands) == 0) {
        arguments->command = &help_command;
        return true;
    }
    if (!arguments_find_command(arguments->operands, &arguments->command, err))
        return false;

    if (strchr(arguments->command->name, ' ') && !strchr(arguments_operand(arguments, 0), ' '))
        json_array_remove(arguments->operands, 0);
    json_array_remove(arguments->operands, 0);
    return check_against_command(arguments, err);
}

void arguments_release(struct arguments *arguments)
{
    json_decref(arguments->operands);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        json_decref(arguments->values[flag]);
}

const char *arguments_text(const struct arguments *arguments, enum flag flag)
{
    const json_t *values = arguments->values[flag];
    if (values)
        return json_string_value(json_array_get(values, json_array_size(values) - 1));
    const char *inherited = flags[flag].variable ? getenv(flags[flag].variable) : NULL;
    return inherited && *inherited ? inherited : NULL;
}

const char *arguments_text_or(const struct arguments *arguments, enum flag flag,
                              const char *fallback)
{
    const char *value = arguments_text(arguments, flag);
    return value ? value : fallback;
}

bool arguments_has(const struct arguments *arguments, enum flag flag)
{
    const char *value = arguments_text(arguments, flag);
    return flags[flag].type == TYPE_SWITCH ? text_equal(value, "true") : value != NULL;
}

int64_t arguments_number(const struct arguments *arguments, enum flag flag)
{
    const char *value = arguments_text(arguments, flag);
    if (!value)
        return 0;
    return flags[flag].type == TYPE_DURATION ? parse_duration_ms(value) : parse_number(value);
}

const char *arguments_operand(const struct arguments *arguments, size_t index)
{
    return json_string_value(json_array_get(arguments->operands, index));
}

bool arguments_exclude(const struct arguments *arguments, flag_set excluded, const char *why,
                       struct error *err)
{
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (arguments->values[flag] && flag_is_in(excluded, flag))
            return error_set(err, ERROR_INVALID, "--%s %s", flags[flag].name, why);
    return true;
}
