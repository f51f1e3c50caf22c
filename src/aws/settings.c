#include "aws/settings.h"

#include "aws/ini.h"
#include "base/json.h"
#include "base/text.h"
#include "base/wipe.h"

#include <pwd.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define BLANKS " \t"

const char *aws_getenv(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

char *aws_expand_path(const char *path)
{
    if (!text_starts_with(path, "~/"))
        return text_copy(path);
    const char *home = aws_getenv("HOME");
    struct passwd account;
    struct passwd *found = NULL;
    char texts[4096];
    if (!home && getpwuid_r(getuid(), &account, texts, sizeof texts, &found) == 0 && found)
        home = found->pw_dir;
    return text_format("%s%s", either(home, ""), path + 1);
}

/* [default], [profile  a] and [profile "a"] all become "profile NAME". */
static char *config_section_key(const char *heading)
{
    if (text_equal(heading, "default"))
        return text_copy("profile default");
    size_t kind_length = strcspn(heading, BLANKS);
    const char *name = heading + kind_length + strspn(heading + kind_length, BLANKS);
    size_t length = strlen(name);
    size_t quotes = length > 1 && strchr("\"'", name[0]) && name[length - 1] == name[0] ? 1 : 0;
    return text_format("%.*s %.*s", (int)kind_length, heading, (int)(length - 2 * quotes),
                       name + quotes);
}

static char *credentials_section_key(const char *heading)
{
    return text_format("profile %s", heading);
}

static bool merge_file(json_t *sections, const char *path, char *(*key_of)(const char *heading),
                       struct error *err)
{
    AUTO_FREE char *expanded = aws_expand_path(path);
    json_auto_t *file = NULL;
    if (!ini_read(expanded, &file, err))
        return false;
    const char *heading;
    json_t *section;
    json_object_foreach (file, heading, section) {
        AUTO_FREE char *key = key_of(heading);
        json_object_set_new_nocheck(sections, key,
                                    json_overlay(json_object_get(sections, key), section));
    }
    return true;
}

static bool refuse_missing_profile(const struct aws_settings *settings, struct error *err)
{
    struct suggestion suggestion = {.word = settings->profile_name};
    const char *key;
    json_t *section;
    json_object_foreach (settings->sections, key, section)
        if (text_starts_with(key, "profile "))
            suggestion_offer(&suggestion, key + strlen("profile "));
    error_format(err, ERROR_CREDENTIALS, "there is no AWS profile \"%s\"", settings->profile_name);
    if (suggestion.best)
        return error_hint(err, "did you mean \"%s\"?", suggestion.best);
    return error_hint(err, "check --profile or AWS_PROFILE against ~/.aws/config");
}

bool aws_settings_load(const struct aws_options *options, struct aws_settings *ret,
                       struct error *err)
{
    const char *config = either(aws_getenv("AWS_CONFIG_FILE"), "~/.aws/config");
    const char *credentials =
        either(aws_getenv("AWS_SHARED_CREDENTIALS_FILE"), "~/.aws/credentials");
    ret->sections = json_object();
    if (!merge_file(ret->sections, config, config_section_key, err) ||
        !merge_file(ret->sections, credentials, credentials_section_key, err))
        return false;

    const char *named = either(aws_getenv("AWS_PROFILE"), aws_getenv("AWS_DEFAULT_PROFILE"));
    named = either(options->profile, named);
    ret->profile_name = text_copy(either(named, "default"));
    ret->is_profile_forced = options->profile != NULL;
    if (named && !aws_settings_section(ret, "profile", named))
        return refuse_missing_profile(ret, err);

    const char *region = either(options->region, aws_getenv("AWS_REGION"));
    region = either(region, aws_setting(ret, "AWS_DEFAULT_REGION", "region"));
    ret->region = region ? text_copy(region) : NULL;
    return true;
}

void aws_settings_release(struct aws_settings *settings)
{
    const char *key;
    json_t *section;
    json_object_foreach (settings->sections, key, section)
        json_wipe_strings(section);
    json_decref(settings->sections);
    free(settings->profile_name);
    free(settings->region);
    *settings = (struct aws_settings){0};
}

const json_t *aws_settings_section(const struct aws_settings *settings, const char *kind,
                                   const char *name)
{
    if (!name)
        return NULL;
    AUTO_FREE char *key = text_format("%s %s", kind, name);
    return json_object_get(settings->sections, key);
}

static const char *profile_setting(const struct aws_settings *settings, const char *key)
{
    return json_text_at(aws_settings_section(settings, "profile", settings->profile_name), key);
}

const char *aws_setting(const struct aws_settings *settings, const char *variable, const char *key)
{
    return either(aws_getenv(variable), profile_setting(settings, key));
}

bool aws_setting_is_true(const struct aws_settings *settings, const char *variable, const char *key)
{
    return strcasecmp(either(aws_setting(settings, variable, key), ""), "true") == 0;
}

const char *aws_settings_endpoint(const struct aws_settings *settings,
                                  const struct aws_service *service)
{
    if (aws_setting_is_true(settings, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
                            "ignore_configured_endpoint_urls"))
        return NULL;
    AUTO_FREE char *variable = text_format("AWS_ENDPOINT_URL_%s", service->id);
    const char *in_environment = either(aws_getenv(variable), aws_getenv("AWS_ENDPOINT_URL"));
    if (in_environment)
        return in_environment;

    AUTO_FREE char *key = text_format("%s.endpoint_url", service->id);
    text_make_lower(key);
    const json_t *services =
        aws_settings_section(settings, "services", profile_setting(settings, "services"));
    return either(json_string_value(json_object_get(services, key)),
                  profile_setting(settings, "endpoint_url"));
}
