/* Answers the completion scripts: given the words so far, prints what the last could become. */
#include "aws/driver/aws_driver.h"
#include "cli/invocation.h"
#include "cli/view/values.h"
#include "cli/word_lists.h"
#include "graph/base/json.h"
#include "graph/base/text.h"
#include "state/address.h"
#include "state/sqlite.h"

#include <string.h>

/* What the words before the last have settled. */
struct context {
    json_t *operands;  /* with the command's own words */
    enum flag awaited; /* the flag whose value is being typed, or FLAG_COUNT */
    const char *store_address;
};

static void read_words(struct context *context, const json_t *words)
{
    for (size_t i = 0; i + 1 < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        const char *value = NULL;
        enum flag flag = flag_find(word, &value);
        if (context->awaited != FLAG_COUNT && text_equal(word, "="))
            continue; /* bash splits --flag=value into three words */
        if (context->awaited == FLAG_STATE || (flag == FLAG_STATE && value))
            context->store_address = value ? value : word;
        if (context->awaited == FLAG_COUNT && flag == FLAG_COUNT)
            json_array_append(context->operands, json_array_get(words, i));
        bool needs_value = flag != FLAG_COUNT && flags[flag].type != TYPE_SWITCH && !value;
        context->awaited = needs_value ? flag : FLAG_COUNT;
    }
}

static void offer_words(json_t *offers, const char *words)
{
    json_auto_t *each = words_split(words, " ");
    json_array_extend(offers, each);
}

/* `family` is a first word that has been typed, or NULL. */
static void offer_commands(json_t *offers, const char *family)
{
    const struct command *command;
    for (size_t i = 0; (command = command_at(i)); i++) {
        json_auto_t *words = words_split(command->name, " ");
        const char *first = json_text_at(words, "[0]");
        const char *next = family ? json_text_at(words, "[1]") : first;
        if (command->summary && next && (!family || text_equal(first, family)))
            json_strings_add(offers, next);
    }
}

/* A key press never waits for the network. */
static void offer_stacks(json_t *offers, const char *address)
{
    if (!store_address_is_local(address))
        return;
    CLEANUP(store_close_at) struct store *store = sqlite_store_new(address);
    json_auto_t *names = NULL;
    struct error err;
    if (!store->ops->list(store, &names, &err))
        return;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_strings_add(offers, text_starts_with(name, "default/") ? strchr(name, '/') + 1 : name);
    }
}

static void offer_operands(json_t *offers, const struct command *command, const char *address)
{
    if (command == &help_command) {
        offer_commands(offers, NULL);
    } else if (command == &completion_command) {
        offer_words(offers, "bash zsh fish");
    } else if (command == &explain_command) {
        json_auto_t *kinds = aws_list_kinds();
        for (size_t i = 0; i < json_array_size(kinds); i++)
            json_strings_add(offers, value_text(json_array_get(kinds, i), "kind"));
    } else if (command != &init_command && command->operands && strstr(command->operands, "NAME")) {
        offer_stacks(offers, address);
    }
}

static void offer(json_t *offers, const struct context *context, const char *word)
{
    const struct command *command = NULL;
    struct error err;
    bool has_command =
        !json_is_blank(context->operands) && command_find(context->operands, &command, &err);

    if (context->awaited == FLAG_OUTPUT) {
        AUTO_FREE char *formats = command_formats(has_command ? command : &version_command);
        offer_words(offers, formats);
    } else if (context->awaited == FLAG_STACK) {
        offer_stacks(offers, context->store_address);
    } else if (context->awaited != FLAG_COUNT) {
        offer_words(offers, flags[context->awaited].choices);
    } else if (word[0] == '-') {
        for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
            if (flag_is_in(has_command ? command_flags(command) : COMMON_FLAGS, flag))
                json_array_append_new(offers, json_sprintf("--%s", flags[flag].name));
    } else if (has_command) {
        offer_operands(offers, command, context->store_address);
    } else {
        offer_commands(offers, json_text_at(context->operands, "[0]"));
    }
}

static bool run(struct invocation *invocation)
{
    const json_t *words = invocation->arguments.operands;
    const char *address =
        arguments_text_or(&invocation->arguments, FLAG_STATE, DEFAULT_STORE_ADDRESS);
    json_auto_t *operands = json_array();
    struct context context = {operands, FLAG_COUNT, address};
    read_words(&context, words);

    const char *word = arguments_operand(&invocation->arguments, json_array_size(words) - 1);
    json_auto_t *offers = json_array();
    offer(offers, &context, word);
    for (size_t i = 0; i < json_array_size(offers); i++)
        if (text_starts_with(json_string_value(json_array_get(offers, i)), word))
            page_line(&invocation->out, STYLE_PLAIN, "%s",
                      json_string_value(json_array_get(offers, i)));
    return true;
}

const struct command complete_command = {.name = "__complete", .operands = "WORD...", .run = run};
