#include "cli/environment.h"
#include "cli/interrupt.h"
#include "cli/invocation.h"

int main(int count, char **words)
{
    interrupt_survive_failed_writes();

    struct invocation invocation;
    invocation_start(&invocation);

    struct error err;
    bool ok = arguments_parse(&invocation.arguments, count, words, &err)
                  ? environment_load(&invocation) && invocation.arguments.command->run(&invocation)
                  : invocation_fail(&invocation, &err);
    return (int)invocation_finish(&invocation, ok);
}
