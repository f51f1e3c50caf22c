/* A template's versions never change: an edit adds one, and the manifest describes the latest. */
#include "aws/kinds/ec2/ec2.h"

static const struct aws_field FIELDS[] = {
    FIELD("data", FIELD_WHOLE),
    FIELD("defaultVersion", .type = "integer"),
    FIELD("versionDescription", .default_json = "\"\""),
    {0},
};

static const struct aws_setting SETTINGS[] = {
    {.get = CALL("DescribeLaunchTemplateVersions",
                 "launchTemplateID=$id versions[]='{$raw.latestVersionNumber}'",
                 .at = "launchTemplateVersions[0]",
                 .gives = "data=launchTemplateData versionDescription",
                 .absent = "InvalidLaunchTemplateId.NotFound"),
     .put = CALL("CreateLaunchTemplateVersion",
                 "launchTemplateID=$id launchTemplateData=data versionDescription")},
    {.fields = "defaultVersion",
     .put = CALL("ModifyLaunchTemplate", "launchTemplateID=$id defaultVersion='{defaultVersion}'")},
    {0},
};

const struct aws_table aws_ec2_launch_template = {
    .service = "ec2",
    .kind = "LaunchTemplate",
    .traits = KIND_CREATE_IS_REPEATABLE | KIND_READS_LAG,
    .name_path = "name",
    .name_limit = 128,
    .key = "name",
    .identity = "id=launchTemplateID",
    .id_prefix = "lt-",
    .arn = EC2_ARN("launch-template"),
    .create = CALL("CreateLaunchTemplate",
                   "launchTemplateName=name launchTemplateData=data versionDescription "
                   "clientToken=$token" EC2_TAGS("launch-template"),
                   .at = "launchTemplate"),
    .read = CALL("DescribeLaunchTemplates", "launchTemplateIDs[]=$id", .at = "launchTemplates",
                 .gives = "name=launchTemplateName defaultVersion=defaultVersionNumber",
                 .status = "id=launchTemplateID latestVersion=latestVersionNumber",
                 .absent = "InvalidLaunchTemplateId.NotFound"),
    .search = CALL("DescribeLaunchTemplates", "launchTemplateNames[]=name", .at = "launchTemplates",
                   .absent = "InvalidLaunchTemplateName.NotFoundException"),
    .list = CALL("DescribeLaunchTemplates", "filters=$filters", .at = "launchTemplates"),
    .destroy = CALL("DeleteLaunchTemplate", "launchTemplateID=$id"),
    .tagging = &ec2_tagging,
    .fields = FIELDS,
    .settings = SETTINGS,
};
