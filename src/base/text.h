/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes any name safe as text in a log. Each returns NULL if memory ran out. */
#ifndef FOVEA_BASE_TEXT_H
#define FOVEA_BASE_TEXT_H

#include "base/arena.h"

/* With its quotes. If the text is not UTF-8, each byte outside ASCII becomes '?'. */
const char *fovea_json_string(const char *text, Arena *arena);

/* Series are attribute names in XML, which have no escapes: other characters become '_'. */
const char *fovea_xml_name(const char *text, Arena *arena);

/* Quoted where it must be, and never a formula to a spreadsheet. */
const char *fovea_csv_field(const char *text, Arena *arena);

/* The characters that MicroDVD gives a meaning become '_'. */
const char *fovea_subtitle_text(const char *text, Arena *arena);

#endif
