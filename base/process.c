#include "base/process.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_LIMIT = 1 << 20, LONGEST_PAUSE_MS = 100 };

/* Ends in NULL, and borrows the strings. */
static char **vector_of(const json_t *strings)
{
    char **vector = (char **)memory_allocate(json_array_size(strings) + 1, sizeof(char *));
    for (size_t i = 0; i < json_array_size(strings); i++)
        vector[i] = (char *)(json_string_value(json_array_get(strings, i)) ?: "");
    return vector;
}

static json_t *environment_with(const json_t *additions)
{
    json_t *variables = json_array();
    for (char **variable = environ; *variable; variable++)
        if (!json_object_getn(additions, *variable, strcspn(*variable, "=")))
            json_array_append_new(variables, json_string_nocheck(*variable));

    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)additions, name, value)
        json_array_append_new(variables, json_sprintf("%s=%s", name, json_string_value(value)));
    return variables;
}

/* Gives 0 or an errno. */
static int spawn(const struct process_request *request, int input, int output, pid_t *ret)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    else if (!request->is_interactive)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    /* libcurl's sockets stay open across exec, and a helper may leave a daemon behind. */
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    /* A child would inherit the signals that this thread blocks. */
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    json_auto_t *variables = environment_with(request->environment);
    AUTO_FREE char **environment = vector_of(variables);
    AUTO_FREE char **arguments = vector_of(request->arguments);
    int failure =
        posix_spawnp(ret, arguments[0] ?: "", &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool report_late(struct error *err)
{
    return error_set(err, ERROR_TIMEOUT, "it did not finish in time");
}

static bool read_to_end(int input, int64_t deadline_ms, struct buffer *out, struct error *err)
{
    for (size_t total = 0; total <= OUTPUT_LIMIT;) {
        int64_t left_ms = deadline_ms - clock_steady_ms();
        if (left_ms <= 0)
            return report_late(err);
        if (poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, (int)left_ms) <= 0)
            continue;

        char block[4096];
        ssize_t length = read(input, block, sizeof(block));
        if (length <= 0)
            return length == 0 || error_set(err, ERROR_FAILED, "%m");
        buffer_add(out, block, (size_t)length);
        total += (size_t)length;
    }
    return error_set(err, ERROR_LIMIT, "it printed more than 1 MiB");
}

/* A program can close its output and still run on. */
static bool await_exit(pid_t child, int64_t deadline_ms, int *status, struct error *err)
{
    for (unsigned looks = 0; waitpid(child, status, WNOHANG) == 0; looks++) {
        if (clock_steady_ms() >= deadline_ms)
            return report_late(err);
        thread_sleep(clock_backoff_ms(looks, 1, LONGEST_PAUSE_MS));
    }
    return true;
}

static bool see_out(pid_t child, int input, int64_t timeout_ms, struct buffer *out,
                    struct error *err)
{
    int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    int status = 0;
    if (!read_to_end(input, deadline_ms, out, err) ||
        !await_exit(child, deadline_ms, &status, err)) {
        kill(child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        return false;
    }
    if (WIFSIGNALED(status))
        return error_set(err, ERROR_FAILED, "it was ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ||
           error_set(err, ERROR_FAILED, "it exited with status %d", WEXITSTATUS(status));
}

bool process_run(const struct process_request *request, struct buffer *out, struct error *err)
{
    const char *program = json_string_value(json_array_get(request->arguments, 0)) ?: "";
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(err, ERROR_FAILED, "cannot run %s: %m", program);

    pid_t child;
    int input = request->input ? memfd_create("input", MFD_CLOEXEC) : -1;
    bool has_input = !request->input || pwrite(input, request->input, strlen(request->input), 0) ==
                                            (ssize_t)strlen(request->input);
    int failure = has_input ? spawn(request, input, ends[1], &child) : EIO;
    if (input >= 0)
        close(input);
    close(ends[1]);
    bool is_done = !failure && see_out(child, ends[0], request->timeout_ms, out, err);
    close(ends[0]);
    if (failure) {
        errno = failure;
        return error_set(err, failure == ENOENT ? ERROR_ABSENT : ERROR_FAILED, "cannot run %s: %m",
                         program);
    }
    return is_done || error_wrap(err, "%s", program);
}
