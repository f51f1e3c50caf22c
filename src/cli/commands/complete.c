/* Answers the completion scripts: given the words so far, prints what the last could become. */
#include "aws/cloudcontrol/cc_driver.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/invocation.h"
#include "cli/services.h"
#include "cli/view/values.h"
#include "cli/word_lists.h"
#include "store/address.h"
#include "store/sqlite.h"

#include <string.h>

/* What the words before the last have settled. It borrows from them. */
struct context {
    json_t *operands; /* with the command's own words */
    const char *values[FLAG_COUNT];
    enum flag awaited; /* the flag whose value is being typed, or FLAG_COUNT */
};

static void read_words(struct context *context, const json_t *words)
{
    for (size_t i = 0; i + 1 < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const char *value = NULL;
        enum flag flag = flag_find(word, &value);
        if (flag != FLAG_COUNT)
            context->values[flag] = value;
        else if (context->awaited != FLAG_COUNT)
            context->values[context->awaited] = word;
        else
            json_array_append(context->operands, json_array_get(words, i));
        bool needs_value = flag != FLAG_COUNT && flags[flag].type != TYPE_SWITCH && !value;
        context->awaited = needs_value ? flag : FLAG_COUNT;
    }
}

/* `family` is a first word that has been typed, or NULL. */
static json_t *command_words(const char *family)
{
    json_t *offers = json_array();
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        json_auto_t *words = words_split(command->name, " ");
        const char *first = json_text_at(words, "[0]");
        const char *next = family ? json_text_at(words, "[1]") : first;
        if (command->summary && next && (!family || text_equal(first, family)))
            json_strings_add(offers, next);
    }
    return offers;
}

/* Each is as short as -n and --scope allow. A key press never waits for the network. */
static json_t *stack_names(const struct context *context)
{
    const char *address = context->values[FLAG_STATE] ?: DEFAULT_STORE_ADDRESS;
    if (!store_address_is_local(address))
        return NULL;
    CLEANUP(store_close_at) struct store *store = sqlite_store_new(address);
    json_auto_t *names = NULL;
    struct error err;
    if (!store->ops->list(store, &names, &err))
        return NULL;

    const char *scope = context->values[FLAG_SCOPE];
    AUTO_FREE char *implied = text_format("%s%s%s/", scope ?: "", scope ? ":" : "",
                                          context->values[FLAG_NAMESPACE] ?: "default");
    json_t *offers = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (text_starts_with(name, implied))
            json_strings_add(offers, name + strlen(implied));
        else if (!scope || strchr(name, ':')) /* under --scope, an unscoped one has no name */
            json_strings_add(offers, name);
    }
    return offers;
}

/* The many types of Cloud Control are offered only once their prefix is typed. */
static json_t *kind_names(const char *word)
{
    if (text_starts_with(word, "AW"))
        return cc_type_names();
    json_t *offers = json_array();
    json_auto_t *kinds = registry_list_kinds(services_offline_registry(NULL), false);
    for (size_t i = 0; i < json_array_size(kinds); i++)
        json_strings_add(offers, value_text(json_array_get(kinds, i), "kind"));
    return offers;
}

static json_t *next_operands(const struct context *context, const struct command *command,
                             const char *word)
{
    size_t used = command_words_used(command, context->operands);
    size_t given = json_array_size(context->operands) - used;
    if (command == &help_command)
        return given <= 1 ? command_words(json_text_at(context->operands, "[1]")) : NULL;
    if (!command->operands || (given > 0 && !text_ends_with(command->operands, "...")))
        return NULL;
    if (command == &completion_command)
        return words_split("bash zsh fish", " ");
    if (command == &explain_command)
        return kind_names(word);
    return command != &init_command && strstr(command->operands, "NAME") ? stack_names(context)
                                                                         : NULL;
}

static json_t *flag_values(const struct context *context, const struct command *command)
{
    if (context->awaited == FLAG_STACK)
        return stack_names(context);
    if (context->awaited == FLAG_FETCH)
        return cc_type_names();
    AUTO_FREE char *formats = command_formats(command);
    return words_split(context->awaited == FLAG_OUTPUT ? formats : flags[context->awaited].choices,
                       " ");
}

/* An array, or NULL for none. */
static json_t *candidates(const struct context *context, const char *word)
{
    const struct command *command = NULL;
    struct error err;
    bool has_command =
        !json_is_blank(context->operands) && command_find(context->operands, &command, &err);

    if (context->awaited != FLAG_COUNT)
        return flag_values(context, command);
    if (word[0] == '-')
        return flag_set_names(has_command ? command_flags(command) : COMMON_FLAGS);
    if (has_command)
        return next_operands(context, command, word);
    return command_words(json_text_at(context->operands, "[0]"));
}

static bool run(struct invocation *invocation)
{
    const json_t *words = invocation->arguments.operands;
    json_auto_t *operands = json_array();
    struct context context = {.operands = operands, .awaited = FLAG_COUNT};
    context.values[FLAG_STATE] = arguments_text(&invocation->arguments, FLAG_STATE);
    read_words(&context, words);

    const char *word = arguments_operand(&invocation->arguments, json_array_size(words) - 1);
    const char *attached = NULL;
    enum flag flag = flag_find(word, &attached);
    if (attached)
        context.awaited = flag;
    const char *typed = attached ? attached : word;

    json_auto_t *offers = candidates(&context, typed);
    for (size_t i = 0; i < json_array_size(offers); i++) {
        const char *offer = json_string_value(json_array_get(offers, i));
        if (text_starts_with(offer, typed))
            page_line(&invocation->out, STYLE_PLAIN, "%.*s%s", (int)(typed - word), word, offer);
    }
    return true;
}

const struct command complete_command = {.name = "__complete", .operands = "WORD...", .run = run};
