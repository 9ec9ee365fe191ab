/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Embeds a file as a NUL-terminated char array. The assembler's .incbin is much faster than
 * compiling a list of numbers.
 */
#ifndef FOVEA_BASE_EMBED_H
#define FOVEA_BASE_EMBED_H

#define HIDDEN_TEXT(symbol) extern const char(symbol)[] __attribute__((visibility("hidden")));
#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n.balign 8\n" #symbol ":\n.incbin \"" file "\"\n" #symbol        \
            "_end:\n.byte 0\n.popsection");                                                        \
    HIDDEN_TEXT(symbol)                                                                            \
    HIDDEN_TEXT(symbol##_end)

#endif
