/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers in files are read and written the same way whatever the program's locale. */
#ifndef FOVEA_BASE_NUMERIC_H
#define FOVEA_BASE_NUMERIC_H

#include <locale.h>

/* Switches this thread to the C locale. Returns the previous one, or 0 if memory ran out. */
static inline locale_t c_locale_enter(void)
{
    locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c ? uselocale(c) : (locale_t)0;
}

static inline void c_locale_leave(locale_t before)
{
    freelocale(uselocale(before));
}

#endif
