/* A growing run of bytes that is always followed by a NUL. Start it as {0}. */
#pragma once
#include "base/memory.h"

struct buffer {
    char *data; /* owned; NULL until something is added */
    size_t length;
    size_t capacity;
};

#define AUTO_BUFFER CLEANUP(buffer_release) struct buffer

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char character);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_truncate(struct buffer *buffer, size_t length);

/* Borrowed until the buffer next changes; "" when empty. */
const char *buffer_text(const struct buffer *buffer);
/* Hands the text to the caller and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer) NEVER_NULL;
void buffer_release(struct buffer *buffer);
