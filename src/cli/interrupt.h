/* Signals. Until interrupt_catch() they end the process as usual, which is all that a command that
 * only reads needs. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

/* Makes a closed pipe and a file size limit errors of the write, which would otherwise kill. */
void interrupt_survive_failed_writes(void);

enum interrupt_manner {
    INTERRUPT_QUIETLY,
    INTERRUPT_EXPLAINS,
    INTERRUPT_OWES_JSON, /* explains, and prints a JSON document if it has to exit */
};

/* From now on the first SIGINT, SIGTERM or SIGHUP sets the flag, and the second exits at once. */
void interrupt_catch(enum interrupt_manner manner);
void interrupt_note_result_printed(void);

atomic_bool *interrupt_flag(void);
