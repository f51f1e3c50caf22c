#include "graph/cel/function.h"

#include "graph/cel/collection.h"
#include "graph/cel/lib/libraries.h"

#include <assert.h>
#include <pthread.h>

static const struct cel_overload *const libraries[] = {
    cel_arithmetic_library, cel_conversions_library, cel_encoders_library,  cel_format_library,
    cel_hash_library,       cel_json_library,        cel_lists_library,     cel_maps_library,
    cel_network_library,    cel_operators_library,   cel_optionals_library, cel_quantity_library,
    cel_random_library,     cel_regex_library,       cel_runtime_library,   cel_semver_library,
    cel_sorting_library,    cel_strings_library,     cel_time_library,      cel_url_library,
};

/* Built once, and only read after that. Both arrays are in order of name. */
static struct {
    struct cel_pool pool;
    struct cel_signature *signatures;
    size_t signature_count;
    struct cel_function *functions;
    size_t function_count;
} registry;

static pthread_once_t registry_once = PTHREAD_ONCE_INIT;

/* A receiver is a type and a point; json.marshal and optional.of have none. */
static bool starts_with_receiver(struct span signature)
{
    struct span word = span_take_while(&signature, LETTERS);
    if (span_at(signature, 0) == '(')
        return span_find(signature, span_of(").")) != NULL;
    return span_at(signature, 0) == '.' &&
           (span_is(word, "string") || span_is(word, "bytes") || span_is(word, "timestamp") ||
            span_is(word, "duration") || (word.data[0] >= 'A' && word.data[0] <= 'Z'));
}

static struct cel_signature read_signature(const struct cel_overload *overload)
{
    struct cel_pool *pool = &registry.pool;
    struct span rest = span_of(overload->signature);
    struct cel_signature signature = {.overload = overload,
                                      .has_receiver = starts_with_receiver(rest)};
    if (signature.has_receiver) {
        signature.parameters[signature.parameter_count++] = cel_type_take(pool, &rest);
        span_skip(&rest, ".");
    }
    struct span name = span_take_until(&rest, "(");
    signature.name = cel_pool_copy(pool, name.data, name.length);
    span_skip(&rest, "(");
    while (!span_skip(&rest, ") -> ")) {
        assert(signature.parameter_count < CEL_MAX_ARGUMENTS);
        signature.parameters[signature.parameter_count++] = cel_type_take(pool, &rest);
        span_skip(&rest, ", ");
    }
    signature.result = cel_type_take(pool, &rest);
    return signature;
}

static int compare_signatures(const void *left_signature, const void *right_signature)
{
    const struct cel_signature *left = left_signature;
    const struct cel_signature *right = right_signature;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->overload->signature, right->overload->signature);
}

static void build_registry(void)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        for (const struct cel_overload *overload = libraries[i]; overload->signature; overload++)
            *APPEND(registry.signatures, registry.signature_count) = read_signature(overload);
    qsort(registry.signatures, registry.signature_count, sizeof *registry.signatures,
          compare_signatures);

    struct cel_function *function = NULL;
    for (size_t i = 0; i < registry.signature_count; i++) {
        const struct cel_signature *signature = &registry.signatures[i];
        if (!function || !text_equal(function->name, signature->name)) {
            function = APPEND(registry.functions, registry.function_count);
            *function = (struct cel_function){signature->name, signature, 0};
        }
        function->count++;
    }
}

static int compare_name(const void *name, const void *function)
{
    return strcmp(name, ((const struct cel_function *)function)->name);
}

const struct cel_function *cel_function_named(const char *name)
{
    pthread_once(&registry_once, build_registry);
    return bsearch(name, registry.functions, registry.function_count, sizeof *registry.functions,
                   compare_name);
}

void cel_suggest_functions(struct suggestion *suggestion)
{
    pthread_once(&registry_once, build_registry);
    for (size_t i = 0; i < registry.function_count; i++)
        if (is_one_of(registry.functions[i].name[0], LETTERS))
            suggestion_offer(suggestion, registry.functions[i].name);
}

static bool accepts(const struct cel_signature *signature, bool has_receiver,
                    const struct cel_call *call)
{
    if (signature->has_receiver != has_receiver || signature->parameter_count != call->count)
        return false;
    for (size_t i = 0; i < call->count; i++) {
        enum cel_kind wanted = signature->parameters[i]->kind;
        if (wanted != call->arguments[i].kind && wanted != KIND_DYN && wanted != KIND_PARAMETER)
            return false;
    }
    return true;
}

static struct cel_value invoke(const struct cel_overload *overload, struct cel_call *call)
{
    struct cel_survey survey = {0};
    for (size_t i = 0; i < call->count; i++) {
        if (overload->traits & TRAIT_SHALLOW)
            survey.has_secret |= call->arguments[i].is_secret;
        else
            cel_survey(call->run, call->arguments[i], &survey);
    }
    if (call->run->exceeded)
        return cel_stopped(call->run);
    if (survey.has_unknown)
        return unknown_value();
    call->variant = overload->variant;
    return secret_if(survey.has_secret, overload->implementation(call));
}

char *cel_describe_mismatch(const char *name, const char *types)
{
    return text_format("'%s' cannot be applied to (%s)", name, types);
}

struct cel_value cel_dispatch(const struct cel_function *function, bool has_receiver,
                              struct cel_call *call)
{
    for (size_t i = 0; i < function->count; i++)
        if (accepts(&function->signatures[i], has_receiver, call))
            return invoke(function->signatures[i].overload, call);

    AUTO_BUFFER kinds = {0};
    for (size_t i = 0; i < call->count; i++)
        buffer_printf(&kinds, "%s%s", i ? ", " : "", cel_kind_name(call->arguments[i].kind));
    AUTO_FREE char *message = cel_describe_mismatch(function->name, buffer_text(&kinds));
    return cel_fail(call->run, "%s", message);
}
