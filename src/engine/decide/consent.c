#include "engine/decide/consent.h"

#include "base/text.h"
#include "graph/lifecycle.h"

static const struct {
    const char *flag;
    const char *annotation;
} consents[] = {
    [CONSENT_ADOPT] = {"--adopt", "adoption-policy: adopt-or-create"},
    [CONSENT_REPLACE] = {"--allow-replace", "replace-policy: allow"},
    [CONSENT_TAKE_OVER] = {"--take-over", "take-over, set to any new value,"},
    [CONSENT_DATA_LOSS] = {"--allow-data-loss", "allow-data-loss"},
};

static char *words_for(enum consent consent, enum consent_means means, const char *node)
{
    const char *flag = consents[consent].flag;
    const char *annotation = consents[consent].annotation;
    if (means == CONSENT_BY_ANNOTATION && consent == CONSENT_DATA_LOSS)
        return text_format("the annotation " ANNOTATION_PREFIX "%s: %s on the stack", annotation,
                           node);
    if (means == CONSENT_BY_ANNOTATION)
        return text_format("the annotation " ANNOTATION_PREFIX "%s on %s", annotation, node);
    if (consent == CONSENT_ADOPT)
        return text_format("%s, or give the node the annotation " ANNOTATION_PREFIX "%s", flag,
                           annotation);
    return text_format("%s %s", flag, node);
}

struct advice consent_advice(enum consent consent, enum consent_means means, const char *node)
{
    struct advice advice;
    AUTO_FREE char *words = words_for(consent, means, node);
    text_copy_into(advice.text, sizeof advice.text, words);
    return advice;
}
