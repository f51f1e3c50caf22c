/* The AWS CLI's variables and files. Text returned here is borrowed, and NULL if unset or empty. */
#pragma once
#include "aws/client.h"
#include "aws/model.h"

/* Owns its members, and never changes once loaded. */
struct aws_settings {
    json_t *sections; /* of both files, by "profile NAME", "sso-session NAME" or "services NAME" */
    char *profile_name;
    bool is_profile_forced; /* by an option, which outranks credentials in the environment */
    char *region;           /* may be NULL */
};

/* Start `ret` as {0}, and release it whatever the outcome. */
bool aws_settings_load(const struct aws_options *options, struct aws_settings *ret,
                       struct error *err) MUST_CHECK;
void aws_settings_release(struct aws_settings *settings);

/* Borrowed; NULL if there is none. */
const json_t *aws_settings_section(const struct aws_settings *settings, const char *kind,
                                   const char *name);
/* The variable, or else the key in the chosen profile. */
const char *aws_setting(const struct aws_settings *settings, const char *variable, const char *key);
bool aws_setting_is_true(const struct aws_settings *settings, const char *variable,
                         const char *key);
const char *aws_settings_endpoint(const struct aws_settings *settings,
                                  const struct aws_service *service);

const char *aws_getenv(const char *name);
/* Expands a leading ~/. The caller frees the result. */
char *aws_expand_path(const char *path) NEVER_NULL;
