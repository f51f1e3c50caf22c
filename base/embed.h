/* Makes a file's text a constant of the binary. A rule in tools/make/ must list the file, as the
 * compiler's own dependency lists do not. */
#pragma once

#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n" #name ":\n"                                                      \
            ".incbin \"" path "\"\n"                                                               \
            ".byte 0\n"                                                                            \
            ".popsection\n");                                                                      \
    extern const char(name)[]
