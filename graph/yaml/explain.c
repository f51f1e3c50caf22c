/* Names the cause of a syntax error where a parser's own words would not. */
#include "base/text.h"
#include "graph/yaml/internal.h"

#include <string.h>

static size_t line_length(const char *line)
{
    return strcspn(line, "\n");
}

/* The offset of `part` in the line, or -1. */
static int find_in_line(const char *line, const char *part)
{
    const char *found = line ? memmem(line, line_length(line), part, strlen(part)) : NULL;
    return found ? (int)(found - line) : -1;
}

static void reword(struct error *err, int line, int offset, const char *message, const char *hint)
{
    text_copy_into(err->message, sizeof err->message, message);
    text_copy_into(err->hint, sizeof err->hint, hint);
    err->line = line;
    err->column = offset + 1;
}

static bool explain_line(const struct yaml_file *file, int number, struct error *err)
{
    const char *line = yaml_line(file, number);
    if (!line)
        return false;
    int tab = find_in_line(line, "\t"), braces = find_in_line(line, "{{");
    int hard_space = find_in_line(line, "\xC2\xA0");
    int hard_gap = find_in_line(line, ":\xC2\xA0");
    int indentation = (int)strspn(line, " -");

    if (tab >= 0 && tab <= indentation)
        reword(err, number, tab, "malformed YAML: a tab is used for indentation",
               "indent with spaces");
    else if (hard_space >= 0 && hard_space <= indentation)
        reword(err, number, hard_space, "malformed YAML: a no-break space is used for indentation",
               "indent with plain spaces; text copied from a web page often has these");
    else if (hard_gap >= 0)
        reword(err, number, hard_gap + 1, "malformed YAML: a no-break space follows the colon",
               "type a plain space; text copied from a web page often has these");
    else if (text_starts_with(line, "```"))
        reword(err, number, 0, "malformed YAML: this is a Markdown code fence",
               "remove the lines with ```");
    else if (text_starts_with(line + indentation, "//"))
        reword(err, number, indentation, "malformed YAML: // does not start a comment", "use #");
    else if (braces >= 0 && find_in_line(line + braces, "}}") >= 0)
        reword(err, number, braces, "this looks like a Helm template that was not rendered",
               "run `helm template` first, or put the value in quotes if {{ }} is meant as text");
    else if (text_starts_with(line, "<<<<<<<") || text_starts_with(line, "======="))
        reword(err, number, 0, "the file holds an unresolved merge conflict",
               "resolve it and remove the markers");
    else
        return false;
    return true;
}

void yaml_explain(const struct yaml_file *file, int first_line, struct error *err)
{
    int line = err->line;
    /* A line that is taken for plain text runs on into the next, where the parser stops. */
    if (explain_line(file, line, err) || explain_line(file, first_line, err) ||
        (strstr(err->message, "mapping values") && explain_line(file, line - 1, err)))
        return;
    int expression = find_in_line(yaml_line(file, line), "${");
    if (expression >= 0 && expression < err->column)
        error_format_hint(err, "put the whole value in quotes: YAML reads \": \", \" #\" and, "
                               "inside [ ] or { }, the braces of ${...} as its own syntax");
}
