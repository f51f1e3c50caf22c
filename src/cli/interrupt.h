/* Signals. Until interrupt_catch() they end the process as usual, which is all that a command that
 * only reads needs. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

/* Makes a closed pipe and a file size limit errors of the write, which would otherwise kill. */
void interrupt_survive_failed_writes(void);

/* From now on the first SIGINT, SIGTERM or SIGHUP sets the flag and says so, and the second exits
 * at once, printing a JSON document if one is owed. */
void interrupt_catch(bool owes_json);
void interrupt_note_result_printed(void);

const atomic_bool *interrupt_flag(void);
