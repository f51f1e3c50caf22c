/* credential_process: a program that prints credentials. */
#include "base/process.h"

#include "aws/credentials/sources.h"
#include "base/json.h"
#include "base/wipe.h"

#define BLANKS " \t"

/* Someone may have to sign in with a browser meanwhile. */
enum { TIMEOUT_MS = 5 * 60 * 1000 };

/* Quotes and backslashes work as in a shell. Gives the rest, or NULL if a quote is left open. */
static const char *read_word(const char *text, struct buffer *word)
{
    char quote = '\0';
    for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
        bool escapes =
            *text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\", text[1])));
        if (escapes)
            buffer_add_char(word, *++text);
        else if (*text == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *text))
            quote = *text;
        else
            buffer_add_char(word, *text);
    }
    return quote ? NULL : text + strspn(text, BLANKS);
}

static bool run(const char *command, struct aws_credentials *ret, struct error *err)
{
    static const struct credential_names names = {"AccessKeyId", "SecretAccessKey", "SessionToken",
                                                  "Expiration"};
    json_auto_t *arguments = json_array();
    while (*command) {
        AUTO_BUFFER word = {0};
        command = read_word(command, &word);
        if (!command)
            return error_set(err, ERROR_CREDENTIALS, "a quote is left open");
        json_array_append_new(arguments, json_string_nocheck(buffer_text(&word)));
    }

    const struct process_request request = {.arguments = arguments, .timeout_ms = TIMEOUT_MS};
    CLEANUP(buffer_wipe) struct buffer output = {0};
    if (!process_run(&request, &output, err))
        return false;
    json_auto_t *document = json_loads(buffer_text(&output), 0, NULL);
    if (json_integer_value(json_at(document, "Version")) != 1)
        return error_set(err, ERROR_CREDENTIALS, "it did not print JSON with \"Version\": 1");
    return aws_credentials_take(document, &names, ret, err);
}

bool fetch_from_process(const struct source *source, struct aws_credentials *ret, struct error *err)
{
    return run(json_text_at(source->settings, "credential_process"), ret, err) ||
           error_wrap(err, "credential_process");
}
