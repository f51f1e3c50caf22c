/* Regular expressions. PCRE2 backtracks where RE2 does not, so each of its moves is paid for. */
#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"
#include "graph/cel/limits.h"
#include "graph/cel/re2.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Only the last pattern of a run is kept. */
struct cel_regex {
    struct span pattern;
    pcre2_code *code; /* NULL if there is none */
    pcre2_match_data *match;
    pcre2_match_context *context;
    size_t position; /* of the matcher's last move */
};

enum { COMPILE_STEPS_PER_BYTE = 4 };

static void free_regex(void *object)
{
    struct cel_regex *regex = object;
    pcre2_code_free(regex->code);
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->context);
    free(regex);
}

static int pay_for_move(pcre2_callout_block *move, void *context)
{
    struct cel_run *run = context;
    size_t last = run->last_regex->position;
    size_t now = move->current_position;
    run->last_regex->position = now;
    size_t distance = now > last ? now - last : last - now;
    return cel_spend(run, 1 + distance / CEL_BYTES_PER_STEP) ? 0 : PCRE2_ERROR_CALLOUT;
}

static struct cel_regex *regex_of(struct cel_run *run)
{
    if (run->last_regex)
        return run->last_regex;

    struct cel_regex *regex = cel_pool_adopt(&run->pool, NEW(struct cel_regex), 0, free_regex);
    regex->match = pcre2_match_data_create(1, NULL);
    regex->context = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->context)
        abort();
    pcre2_set_callout(regex->context, pay_for_move, run);
    pcre2_set_match_limit(regex->context, CEL_MAX_STEPS);
    pcre2_set_heap_limit(regex->context, CEL_MAX_REGEX_HEAP_KIB);
    run->last_regex = regex;
    return regex;
}

/* Makes the call's pattern the run's. Returns null, or else the error. */
static struct cel_value compile(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct cel_value pattern = call->arguments[1];
    struct cel_regex *regex = regex_of(run);
    if (regex->code && span_compare(regex->pattern, pattern.text) == 0)
        return (struct cel_value){.kind = KIND_NULL};
    if (pattern.text.length > CEL_MAX_REGEX_BYTES)
        return cel_exceed(run, "bytes of regular expression", CEL_MAX_REGEX_BYTES);

    AUTO_BUFFER translated = {0};
    cel_spend(run, COMPILE_STEPS_PER_BYTE * pattern.text.length);
    const char *refused = cel_translate_re2(pattern.text, &translated);
    if (refused)
        return cel_fail(run, "%s is not an RE2 regular expression: it has %s",
                        cel_quote(run, pattern), refused);

    int problem;
    size_t size;
    pcre2_code_free(regex->code);
    regex->pattern = pattern.text;
    regex->code = pcre2_compile((PCRE2_SPTR)buffer_text(&translated), translated.length,
                                PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX |
                                    PCRE2_AUTO_CALLOUT | PCRE2_NO_START_OPTIMIZE,
                                &problem, &size, NULL);
    if (!regex->code) {
        PCRE2_UCHAR reason[128] = {0};
        pcre2_get_error_message(problem, reason, sizeof reason);
        return cel_fail(run, "%s is not a regular expression: %s", cel_quote(run, pattern),
                        (const char *)reason);
    }
    pcre2_pattern_info(regex->code, PCRE2_INFO_SIZE, &size);
    cel_spend(run, size / CEL_BYTES_PER_STEP);
    return (struct cel_value){.kind = KIND_NULL};
}

/* Finds the first match that starts at or after `from`. */
static bool search(const struct cel_call *call, const char *from, struct span *ret)
{
    struct span text = call->arguments[0].text;
    struct cel_regex *regex = call->run->last_regex;
    regex->position = (size_t)(from - text.data);
    int status = pcre2_match(regex->code, (PCRE2_SPTR)text.data, text.length, regex->position,
                             PCRE2_NO_UTF_CHECK, regex->match, regex->context);
    if (status == PCRE2_ERROR_HEAPLIMIT)
        cel_exceed(call->run, "KiB to match a regular expression", CEL_MAX_REGEX_HEAP_KIB);
    else if (status < 0 && status != PCRE2_ERROR_NOMATCH)
        cel_exceed(call->run, "steps", CEL_MAX_STEPS);
    if (status < 0)
        return false;

    const size_t *bounds = pcre2_get_ovector_pointer(regex->match);
    *ret = span_between(text.data + bounds[0], text.data + bounds[1]);
    return true;
}

static struct cel_value find(const struct cel_call *call)
{
    struct cel_value problem = compile(call);
    if (problem.kind == KIND_ERROR)
        return problem;
    struct span match = span_of("");
    bool is_found = search(call, call->arguments[0].text.data, &match);
    return call->variant == ONLY_ASKS ? bool_value(is_found) : string_value(match);
}

static struct cel_value find_all(const struct cel_call *call)
{
    struct cel_value problem = compile(call);
    if (problem.kind == KIND_ERROR)
        return problem;

    uint64_t most = call->count > 2 ? call->arguments[2].natural : UINT64_MAX;
    struct span rest = call->arguments[0].text;
    const char *previous_end = NULL;
    AUTO_LIST matches = {0};
    struct span match;
    while (matches.count < most && search(call, rest.data, &match)) {
        /* An empty match straight after another does not count. */
        if (match.length || match.data != previous_end)
            cel_list_add(call->run, &matches, string_value(match));
        previous_end = span_end(match);
        rest = span_between(previous_end, span_end(rest));
        if (!match.length && !span_take_character(&rest).length)
            break;
    }
    return cel_list_finish(call->run, &matches);
}

const struct cel_overload cel_regex_library[] = {
    {"matches(string, string) -> bool", find, .variant = ONLY_ASKS},
    {"string.matches(string) -> bool", find, .traits = TRAIT_PARSES, .variant = ONLY_ASKS},
    {"string.find(string) -> string", find, .traits = TRAIT_PARSES},
    {"string.findAll(string) -> list(string)", find_all, .traits = TRAIT_PARSES},
    {"string.findAll(string, int) -> list(string)", find_all, .traits = TRAIT_PARSES},
    {0},
};
