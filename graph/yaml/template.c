/* How a CloudFormation template is read otherwise than a manifest. */
#include "base/json.h"
#include "base/text.h"
#include "base/words.h"
#include "graph/yaml/internal.h"

bool yaml_starts_template(const char *key)
{
    return text_is_one_of(key, "AWSTemplateFormatVersion Conditions Description Globals Hooks "
                               "Mappings Metadata Outputs Parameters Resources Rules Transform");
}

char *yaml_function_of_tag(const char *tag)
{
    if (text_is_one_of(tag, "!Ref !Condition"))
        return text_copy(tag + 1);
    bool is_known =
        text_starts_with(tag, "!Rain::") ||
        text_is_one_of(tag, "!And !Base64 !Cidr !Contains !EachMemberEquals !EachMemberIn !Equals "
                            "!FindInMap !GetAtt !GetAZs !GetStackOutput "
                            "!If !ImportValue !Join !Length !Not !Or !RefAll !Select !Split !Sub "
                            "!ToJsonString !Transform !ValueOf !ValueOfAll");
    return is_known ? text_format("Fn::%s", tag + 1) : NULL;
}

/* So `2.0`, `1.10`, `012345678901` and `N` keep their form. A property's schema says what they
 * become. */
json_t *yaml_resolve_in_template(const char *text, size_t length)
{
    json_auto_t *value = yaml_resolve_plain(text, length);
    AUTO_FREE char *spelled =
        json_is_real(value) ? text_format("%.15g", json_real_value(value)) : json_canonical(value);
    AUTO_FREE char *as_real = text_format("%s.0", spelled);
    if (json_is_integer(value) && text_equal(text, as_real))
        return json_real(json_number_value(value));
    bool is_plain = json_is_null(value) || text_is_one_of(text, "True TRUE False FALSE") ||
                    (value && text_equal(spelled, text));
    return is_plain ? TAKE(value) : json_stringn_nocheck(text, length);
}
