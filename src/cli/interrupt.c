#include "cli/interrupt.h"

#include "cli/invocation.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static atomic_bool was_interrupted;
static atomic_bool explains;
static atomic_bool json_is_owed;
static atomic_bool clears_progress;

static void write_text(int descriptor, const char *text)
{
    /* A handler can do nothing about a failure. */
    __attribute__((unused)) ssize_t written = write(descriptor, text, strlen(text));
}

static void explain(const char *text)
{
    if (!explains)
        return;
    if (clears_progress)
        write_text(STDERR_FILENO, ERASE_BELOW);
    write_text(STDERR_FILENO, text);
}

static void on_interrupt(int number)
{
    int saved = errno;
    if (!atomic_exchange(&was_interrupted, true)) {
        explain("Stopping: nothing new is started, and what is in flight is "
                "recorded. Interrupt again to exit at once, which is safe.\n");
        errno = saved;
        return;
    }
    explain("Interrupted. Run the same command again to go on.\n");
    if (json_is_owed)
        write_text(STDOUT_FILENO, "{\"ok\": false, \"errors\": [{\"kind\": \"cancelled\", "
                                  "\"message\": \"interrupted\"}], \"warnings\": []}\n");
    _exit(STATUS_FAILED);
}

/* Unlike SIG_IGN, this is not handed down to credential helpers. */
static void do_nothing(int number)
{
}

static void handle(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

void interrupt_survive_failed_writes(void)
{
    handle(SIGPIPE, do_nothing);
    handle(SIGXFSZ, do_nothing);
}

void interrupt_catch(enum interrupt_manner manner)
{
    explains = manner != INTERRUPT_QUIETLY;
    json_is_owed = manner == INTERRUPT_OWES_JSON;
    clears_progress = page_for(STDERR_FILENO).is_live;
    handle(SIGINT, on_interrupt);
    handle(SIGTERM, on_interrupt);

    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not under nohup */
        handle(SIGHUP, on_interrupt);
}

void interrupt_note_result_printed(void)
{
    json_is_owed = false;
}

atomic_bool *interrupt_flag(void)
{
    return &was_interrupted;
}
