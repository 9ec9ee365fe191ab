/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses "[section]" and "key=value" lines. A comment starts with '#' or ';'. */
#include <string.h>

#include "depth/rig/document.h"

#define BLANKS " \t"

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && strchr(BLANKS, end[-1]))
        *--end = 0;
    return text + strspn(text, BLANKS);
}

int fovea_document_parse_ini(Document *doc, char *text)
{
    Node *section = &doc->root;

    for (int number = 1; *text && doc->errors->status == FOVEA_OK; number++) {
        char *line = text, *end = line + strcspn(line, "\r\n");

        text = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
        *end = 0;
        line[strcspn(line, "#;")] = 0;
        line = trim(line);
        char *equals = strchr(line, '='), *bracket = strchr(line, ']');

        if (*line == '[' && bracket && !bracket[1]) {
            *bracket = 0;
            section = fovea_document_add(doc, &doc->root, trim(line + 1), NULL, number);
        } else if (equals) {
            *equals = 0;
            fovea_document_add(doc, section, trim(line), trim(equals + 1), number);
        } else if (*line) {
            BROKEN(doc, "line %d has '%.40s', which is neither [section] nor key=value", number,
                   line);
        }
    }
    return doc->errors->status;
}
