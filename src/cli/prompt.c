#include "cli/prompt.h"

#include "base/text.h"
#include "cli/interrupt.h"

#include "cli/report.h"
#include "cli/view/actions.h"
#include "cli/view/values.h"
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

/* A signal may go to another thread, and then does not end the wait. */
enum { INTERRUPT_CHECK_MS = 200 };

bool prompt_is_possible(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

static char *ask(const char *question, const char *suffix)
{
    /* What was typed before the question appeared is no answer to it. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    AUTO_PAGE page = page_for(STDERR_FILENO);
    page_add(&page, STYLE_BOLD, "%s", question);
    page_add(&page, STYLE_PLAIN, "%s", suffix);
    page_flush(&page);

    AUTO_BUFFER line = {0};
    while (!*interrupt_flag()) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, INTERRUPT_CHECK_MS) <=
            0)
            continue;
        char character = 0;
        if (read(STDIN_FILENO, &character, 1) != 1)
            break;
        if (character == '\n')
            return buffer_take(&line);
        buffer_add_char(&line, character);
    }
    page_end_line(&page);
    page_flush(&page);
    return NULL;
}

/* `stack` is the answer that agrees; if it is NULL, "y" does. */
static bool confirm(struct invocation *invocation, const char *question, const char *stack)
{
    invocation_flush(invocation);
    if (arguments_has(&invocation->arguments, FLAG_YES))
        return true;
    if (!prompt_is_possible())
        return invocation_refuse(invocation, ERROR_REFUSED, "to go ahead, run again with --yes",
                                 "these changes need consent, and there is no terminal to ask on");

    AUTO_FREE char *answer = ask(question, stack ? " " : " [y/N] ");
    if (answer && (stack ? text_equal(answer, stack) || text_equal(answer, strrchr(stack, '/') + 1)
                         : strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0))
        return true;
    return invocation_refuse(invocation, ERROR_CANCELLED, NULL,
                             "cancelled; these changes were not made");
}

bool prompt_confirm(struct invocation *invocation, const char *question)
{
    return confirm(invocation, question, NULL);
}

/* Agreeing takes the name of the stack, whole or from its last "/". */
static bool prompt_confirm_loss(struct invocation *invocation, const char *stack)
{
    AUTO_FREE char *question =
        text_format("This destroys data of %s. To go ahead, type the stack's name:", stack);
    return confirm(invocation, question, stack);
}

char *prompt_secret(const char *name)
{
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) < 0)
        return NULL;
    struct termios silent = usual;
    silent.c_lflag = (silent.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    if (tcsetattr(STDIN_FILENO, TCSANOW, &silent) < 0)
        return NULL;

    char *value = ask(name, " (sensitive, not shown): ");
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    return value;
}

bool prompt_approve(struct invocation *invocation, const json_t *plans)
{
    size_t writes = reports_count_writes(plans);
    if (writes == 0) {
        invocation_flush(invocation);
        return true;
    }

    /* Nobody should agree to a plan that went into a file or a pipe unseen. */
    bool was_seen = invocation->out.is_terminal && invocation_wants(invocation, "text");
    if (!was_seen && prompt_is_possible() && !arguments_has(&invocation->arguments, FLAG_YES)) {
        AUTO_PAGE page = page_for(STDERR_FILENO);
        const struct plan_view view = report_view(invocation, plans);
        plan_write_text(&page, &view);
        page_flush(&page);
    }
    bool has_asked = false;
    for (size_t i = 0; i < json_array_size(plans); i++) {
        const json_t *plan = json_array_get(plans, i);
        if (report_count_losses(plan) &&
            !(has_asked = prompt_confirm_loss(invocation, value_text(plan, "name"))))
            return false;
    }
    AUTO_FREE char *question = writes == 1 ? text_copy("Make this change?")
                                           : text_format("Make these %zu changes?", writes);
    return has_asked || prompt_confirm(invocation, question);
}
