/* Image assets, which the user's docker builds, and their repository. */
#include "aws/cloudformation/kinds.h"
#include "base/digest.h"
#include "base/process.h"
#include "base/wipe.h"

#include <string.h>

enum {
    SHARED = KIND_UNMARKABLE | KIND_IS_NEVER_DELETED | KIND_CREATE_IS_REPEATABLE,
    DOCKER_MS = 60 * 60 * 1000
};

static bool describe_repository(const struct call *call, const json_t *name, json_t **ret,
                                struct error *err)
{
    return template_send(call, "ecr:DescribeRepositories",
                         json_pack("{s[O]}", "repositoryNames", name), ret, err);
}

static bool read_repository(const struct call *call, struct object *object, struct error *err)
{
    if (!describe_repository(call, json_at(object->identity, "Name"), NULL, err))
        return text_equal(err->code, "RepositoryNotFoundException");
    object->fields = json_pack("{s{}}", "spec");
    return true;
}

static bool make_repository(const struct call *call, const json_t *identity, const json_t *spec,
                            const json_t *marks, struct receipt *receipt, struct error *err)
{
    json_t *input = json_pack("{sO, ss}", "repositoryName", json_at(identity, "Name"),
                              "imageTagMutability", "IMMUTABLE");
    return template_send(call, "ecr:CreateRepository", input, NULL, err) ||
           text_equal(err->code, "RepositoryAlreadyExistsException");
}

const struct template_kind asset_repository = {
    .kind = {GROUP_OF("ecr"), "AssetRepository", .traits = SHARED},
    .schema = "spec: {Name: string}",
    .key = "Name",
    .reads = "ecr:DescribeRepositories",
    .writes = "ecr:CreateRepository",
    .read = read_repository,
    .put = make_repository,
};

static bool read_image(const struct call *call, struct object *object, struct error *err)
{
    json_t *input =
        json_pack("{sO, s[{sO}]}", "repositoryName", json_at(object->identity, "Repository"),
                  "imageIds", "imageTag", json_at(object->identity, "Tag"));
    if (!template_send(call, "ecr:DescribeImages", input, NULL, err))
        return text_is_one_of(err->code, "RepositoryNotFoundException ImageNotFoundException");
    object->fields = json_pack("{s{}}", "spec");
    return true;
}

/* Takes `arguments`. CDK_DOCKER names another program, as it does for CDK. */
static bool run_docker(json_t *arguments, const char *input, struct error *err)
{
    json_auto_t *words = arguments;
    json_array_insert_new(words, 0, json_string(getenv("CDK_DOCKER") ?: "docker"));
    AUTO_BUFFER printed = {0};
    if (process_run(&(struct process_request){words, .input = input, .timeout_ms = DOCKER_MS},
                    &printed, err))
        return true;
    err->kind = ERROR_FAILED;
    return error_wrap(err, "%s %s", json_text_at(words, "[0]"), json_text_at(words, "[1]"));
}

/* Each value is joined to its flag, so that none can pass for another flag. */
static bool add_build_flags(const json_t *build, json_t *words, struct error *err)
{
    static const char *const FLAGS[][2] = {{"dockerBuildArgs", "build-arg"},
                                           {"dockerBuildSsh", "ssh"},
                                           {"dockerBuildTarget", "target"},
                                           {"networkMode", "network"},
                                           {"platform", "platform"}};
    const char *option;
    json_t *value;
    json_object_foreach ((json_t *)build, option, value) {
        const char *flag = NULL;
        for (size_t i = 0; i < COUNT_OF(FLAGS); i++)
            flag = text_equal(option, FLAGS[i][0]) ? FLAGS[i][1] : flag;
        const char *name;
        json_t *each;
        json_object_foreach (flag ? value : NULL, name, each)
            json_array_append_new(
                words, json_sprintf("--%s=%s=%s", flag, name, json_string_value(each) ?: ""));
        if (flag && json_is_string(value))
            json_array_append_new(words, json_sprintf("--%s=%s", flag, json_string_value(value)));
        else if (text_equal(option, "cacheDisabled") && json_is_true(value))
            json_strings_add(words, "--no-cache");
        else if (!flag &&
                 !text_is_one_of(option, "directory dockerFile cacheDisabled cacheFrom cacheTo"))
            return error_set(err, ERROR_INVALID, "the image's option %s is not supported", option);
    }
    return true;
}

static bool build_image(const json_t *spec, const char *name, struct error *err)
{
    const char *source = json_text_at(spec, "Source") ?: "";
    const char *file = json_text_at(spec, "Build.dockerFile") ?: "Dockerfile";
    AUTO_FREE char *folder = realpath(source, NULL);
    if (!folder || strstr(file, ".."))
        return error_set(err, ERROR_INVALID, "%s/%s is missing, or is outside its asset", source,
                         file);
    json_auto_t *words =
        json_pack("[s, s+, s+++]", "build", "--tag=", name, "--file=", folder, "/", file);
    if (!add_build_flags(json_at(spec, "Build"), words, err))
        return false;
    json_array_append_new(words, json_string(folder));
    return run_docker(TAKE(words), NULL, err);
}

static bool log_in(const struct call *call, const char *name, struct error *err)
{
    json_auto_t *reply = NULL;
    if (!template_send(call, "ecr:GetAuthorizationToken", json_object(), &reply, err))
        return false;
    const char *token = json_text_at(reply, "authorizationData[0].authorizationToken") ?: "";
    AUTO_BUFFER login = {0};
    const char *colon =
        base64_decode(token, strlen(token), &login) ? strchr(buffer_text(&login), ':') : NULL;
    if (!colon)
        return error_set(err, ERROR_FAILED, "ECR gave no password");
    bool ok = run_docker(json_pack("[s, s, s, s%]", "login", "--username=AWS", "--password-stdin",
                                   name, strcspn(name, "/")),
                         colon + 1, err);
    buffer_wipe(&login);
    return ok;
}

static bool push_image(const struct call *call, const json_t *identity, const json_t *spec,
                       const json_t *marks, struct receipt *receipt, struct error *err)
{
    json_auto_t *reply = NULL;
    if (!describe_repository(call, json_at(identity, "Repository"), &reply, err))
        return false;
    AUTO_FREE char *name =
        text_format("%s:%s", json_text_at(reply, "repositories[0].repositoryUri") ?: "",
                    json_text_at(identity, "Tag"));
    return build_image(spec, name, err) && log_in(call, name, err) &&
           run_docker(json_pack("[s, s]", "push", name), NULL, err);
}

static const struct field IMAGE_FIELDS[] = {{"spec.Source", .traits = FIELD_CREATE_ONLY},
                                            {"spec.Build", .traits = FIELD_CREATE_ONLY}};

const struct template_kind image_asset = {
    .kind = {GROUP_OF("ecr"), "ImageAsset", SHARED, IMAGE_FIELDS,
             .field_count = COUNT_OF(IMAGE_FIELDS)},
    .schema = "spec: {Repository: string, Tag: string, Source: string, Build: object}",
    .key = "Repository Tag",
    .reads = "ecr:DescribeImages",
    .writes = "ecr:DescribeRepositories ecr:GetAuthorizationToken ecr:BatchCheckLayerAvailability "
              "ecr:InitiateLayerUpload ecr:UploadLayerPart ecr:CompleteLayerUpload ecr:PutImage",
    .read = read_image,
    .put = push_image,
};
