#include "store/stopwatch.h"

#include "base/clock.h"

#include <sys/param.h>

struct stopwatch stopwatch_start(void)
{
    return (struct stopwatch){clock_steady_ms(), clock_wall_ms()};
}

void stopwatch_set(struct stopwatch *stopwatch, struct stopwatch value)
{
    stopwatch->steady_ms = value.steady_ms;
    stopwatch->wall_ms = value.wall_ms;
}

int64_t stopwatch_elapsed_ms(const struct stopwatch *stopwatch)
{
    int64_t steady_ms = clock_steady_ms() - stopwatch->steady_ms;
    int64_t wall_ms = clock_wall_ms() - stopwatch->wall_ms;
    return MAX(steady_ms, wall_ms);
}
