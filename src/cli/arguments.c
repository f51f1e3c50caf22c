#include "cli/arguments.h"

#include "base/text.h"
#include "base/words.h"
#include "cli/flag_values.h"
#include "cli/word_lists.h"

#include <ctype.h>
#include <getopt.h>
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

enum { FIRST_LONG_CODE = 256 }; /* what getopt_long() returns for a name, above every letter */

struct scan {
    struct option options[FLAG_COUNT + 1];
    char letters[sizeof "-" + FLAG_COUNT * sizeof "f::"];
    char *const *words;
    const char *rest; /* of the current word, from the letter or name that is next; NULL if none */
};

/* Every value is optional to getopt_long(), or it would take a flag that follows for the value. */
static void describe_flags(struct scan *scan)
{
    char *end = stpcpy(scan->letters, "-"); /* operands come in order, among the flags */
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        scan->options[flag] =
            (struct option){flags[flag].name, optional_argument, NULL, FIRST_LONG_CODE + (int)flag};
        if (flags[flag].letter) {
            *end++ = flags[flag].letter;
            end = stpcpy(end, flags[flag].type == TYPE_SWITCH ? "" : "::");
        }
    }
}

/* Whether the text is the flag's whole name, with or without a value. */
static bool spells(const char *text, enum flag flag)
{
    return text_starts_with(text, flags[flag].name) &&
           strcspn(text, "=") == strlen(flags[flag].name);
}

/* FLAG_COUNT for two things that getopt_long() accepts: an abbreviation, which a new flag could
 * break, and Terraform's -out=FILE, which it reads as -o ut=FILE. */
static enum flag flag_of(int code, const char *text)
{
    if (code >= FIRST_LONG_CODE)
        return spells(text + 1, code - FIRST_LONG_CODE) ? code - FIRST_LONG_CODE : FLAG_COUNT;
    enum flag found = FLAG_COUNT;
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (spells(text, flag))
            return FLAG_COUNT;
        if (flags[flag].letter == code)
            found = flag;
    }
    return found;
}

/* Takes what getopt_long() has just found. */
static bool take_flag(struct arguments *arguments, struct scan *scan, int code, struct error *err)
{
    const char *text = TAKE(scan->rest), *value = optarg;
    enum flag flag = flag_of(code, text);
    if (flag == FLAG_COUNT) {
        AUTO_FREE char *word = text_format("-%s", text);
        return refuse_unknown_flag(word, err);
    }
    bool is_switch = flags[flag].type == TYPE_SWITCH;
    if (code < FIRST_LONG_CODE && text[1] == '=') /* -o=json, as kubectl allows */
        value = text + 2;
    else if (code < FIRST_LONG_CODE && is_switch && text_is_one_of(text + 1, "true false"))
        value = text + 1;
    else if (code < FIRST_LONG_CODE && is_switch)
        scan->rest = text + 1;

    if (!value && !is_switch && scan->words[optind] && !looks_like_flag(scan->words[optind]))
        value = scan->words[optind++];
    return add_value(arguments, flag, !value && is_switch ? "true" : value, err);
}

static bool take_words(struct arguments *arguments, int count, char *const *words,
                       struct error *err)
{
    struct scan scan = {.words = words};
    describe_flags(&scan);
    opterr = 0;
    optind = 0; /* starts afresh */

    bool ok = true;
    for (int at = 1, previous = 0, code;
         (code = getopt_long(count, words, scan.letters, scan.options, NULL)) != -1;
         previous = at, at = optind) {
        struct error later;
        if (at != previous && looks_like_flag(words[at]))
            scan.rest = words[at] + 1;
        else if (at != previous) /* even "-1 + 3", whose letters are then passed over */
            json_array_append_new(arguments->operands, json_string_nocheck(words[at]));
        if (scan.rest && *scan.rest)
            ok = take_flag(arguments, &scan, code, ok ? err : &later) && ok;
    }
    for (int at = optind; at < count; at++)
        json_array_append_new(arguments->operands, json_string_nocheck(words[at]));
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
