#include "cli/arguments.h"

#include "base/text.h"
#include "base/words.h"
#include "cli/flag_values.h"
#include "cli/word_lists.h"

#include <ctype.h>
#include <string.h>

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

static bool add_value(struct arguments *arguments, enum flag flag, const char *value,
                      struct error *err)
{
    if (!flag_check_value(flag, value, err))
        return false;
    if (!arguments->values[flag])
        arguments->values[flag] = json_array();
    json_array_append_new(arguments->values[flag], json_string_nocheck(value));
    return true;
}

/* Terraform's habit: -out=FILE would otherwise be read as -o ut=FILE. */
static bool is_long_flag_with_one_dash(const char *word)
{
    AUTO_FREE char *mended = text_format("-%s", word);
    const char *value = NULL;
    return flag_find(mended, &value) != FLAG_COUNT;
}

/* `next` is the word after, or NULL. It becomes NULL if it is taken as the flag's value. */
static bool take_flag(struct arguments *arguments, const char *word, const char **next,
                      struct error *err)
{
    const char *value = NULL;
    enum flag flag = flag_find(word, &value);
    if (flag == FLAG_COUNT || is_long_flag_with_one_dash(word))
        return refuse_unknown_flag(word, err);

    if (flags[flag].type != TYPE_SWITCH) {
        if (!value && *next && !looks_like_flag(*next))
            value = TAKE(*next);
        return add_value(arguments, flag, value, err);
    }
    bool has_more_letters = value == word + strlen("-y") && !text_is_one_of(value, "true false");
    if (!has_more_letters)
        return add_value(arguments, flag, value ? value : "true", err);
    AUTO_FREE char *rest = text_format("-%s", value);
    return add_value(arguments, flag, "true", err) && take_flag(arguments, rest, next, err);
}

static bool take_words(struct arguments *arguments, int count, char *const *words,
                       struct error *err)
{
    bool ok = true;
    bool flags_ended = false;
    for (int i = 0; i < count; i++) {
        if (flags_ended || !looks_like_flag(words[i])) {
            json_array_append_new(arguments->operands, json_string_nocheck(words[i]));
        } else if (text_equal(words[i], "--")) {
            flags_ended = true;
        } else {
            struct error later;
            const char *next = i + 1 < count ? words[i + 1] : NULL;
            ok = take_flag(arguments, words[i], &next, ok ? err : &later) && ok;
            i += !next;
        }
    }
    return ok;
}

static bool check_operands(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    json_auto_t *names = words_split(command->operands, " ");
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
    return (!format || flag_check_choice(FLAG_OUTPUT, format, formats, err)) &&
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
    if (!command_find(arguments->operands, &arguments->command, err))
        return false;

    for (size_t used = command_words_used(arguments->command, arguments->operands); used > 0;
         used--)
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
    return value ? flag_value_number(flag, value) : 0;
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
