/* How a refusal tells the user to give the consent that it lacks. Pure. */
#pragma once

enum consent { CONSENT_ADOPT, CONSENT_REPLACE, CONSENT_TAKE_OVER, CONSENT_DATA_LOSS };

/* The controller has no flags. */
enum consent_means { CONSENT_BY_FLAG, CONSENT_BY_ANNOTATION };

struct advice {
    char text[400];
};

/* Words to follow "with", such as "--take-over web". */
struct advice consent_advice(enum consent consent, enum consent_means means, const char *node);
