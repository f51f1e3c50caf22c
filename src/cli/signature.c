#include "cli/signature.h"

#include "base/text.h"

#include <limits.h>
#include <pwd.h>
#include <unistd.h>

char *current_actor(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const struct passwd *user = getpwuid(getuid());
    AUTO_FREE char *actor =
        user ? text_format("%s@%s", user->pw_name, host) : text_format("%u@%s", getuid(), host);
    return text_mend_utf8(actor);
}
