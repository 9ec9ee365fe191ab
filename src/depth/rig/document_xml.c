/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Parses OpenCV's XML with libxml2. A document type is refused, so there are no entities to expand,
 * and no other file or address is ever opened.
 */
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <pthread.h>
#include <string.h>

#include "depth/rig/document.h"

#define SPACES " \t\r\n"

typedef struct Builder {
    Document *doc;
    xmlParserCtxtPtr parser;
    Node *levels[MAX_NESTING];
    int depth;
    char *text; /* of the innermost element so far, at the end of the document's strings */
} Builder;

static int has_failed(Builder *b)
{
    if (b->doc->errors->status == FOVEA_OK)
        return 0;
    xmlStopParser(b->parser);
    return 1;
}

static void refuse_document_type(void *builder, const xmlChar *name, const xmlChar *public_id,
                                 const xmlChar *system_id)
{
    Builder *b = builder;

    (void)name, (void)public_id, (void)system_id;
    UNSUPPORTED(b->doc, "it has a DOCTYPE. Document types and entities are not read");
    has_failed(b);
}

static void start_element(void *builder, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int default_count, const xmlChar **attributes)
{
    Builder *b = builder;
    const int line = xmlSAX2GetLineNumber(b->parser);

    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces;
    (void)attribute_count, (void)default_count, (void)attributes;
    if (b->depth == MAX_NESTING)
        BROKEN(b->doc, "line %d: it is nested more than %d deep", line, MAX_NESTING);
    /* The elements of a list are named "_". */
    const size_t length = strcmp((const char *)name, "_") ? strlen((const char *)name) : 0;
    const char *key = fovea_document_copy(b->doc, (const char *)name, length);
    Node *node = b->depth ? fovea_document_add(b->doc, b->levels[b->depth - 1], key, NULL, line)
                          : &b->doc->root;

    if (has_failed(b))
        return;
    b->levels[b->depth++] = node;
    b->text = b->doc->strings;
}

static void add_characters(void *builder, const xmlChar *text, int length)
{
    Builder *b = builder;

    if (!b->text)
        return;
    /* The next piece overwrites this one's terminator. */
    if (fovea_document_copy(b->doc, (const char *)text, length))
        b->doc->strings--;
    has_failed(b);
}

static void end_element(void *builder, const xmlChar *name, const xmlChar *prefix,
                        const xmlChar *uri)
{
    Builder *b = builder;

    (void)name, (void)prefix, (void)uri;
    fovea_document_copy(b->doc, "", 0);
    if (has_failed(b) || !--b->depth || !b->text)
        return;
    char *text = b->text + strspn(b->text, SPACES "\""), *end = text + strlen(text);

    while (end > text && strchr(SPACES "\"", end[-1]))
        *--end = 0;
    b->levels[b->depth]->text = text;
    b->text = NULL;
}

#if LIBXML_VERSION >= 21200
static void report(void *builder, const xmlError *error)
#else
static void report(void *builder, xmlError *error)
#endif
{
    const Builder *b = builder;

    if (error->code == XML_ERR_NO_MEMORY || !error->message)
        fovea_document_out_of_memory(b->doc);
    else if (error->level == XML_ERR_FATAL)
        BROKEN(b->doc, "line %d is not valid XML: %.*s", error->line,
               (int)strcspn(error->message, "\n"), error->message);
}

/* Older releases of libxml2 take quadratic time over an element's attributes. */
static int has_too_many_attributes(const char *text)
{
    int count = 0;

    for (; (text = strchr(text, '=')); text++)
        count += strspn(text + 1 + strspn(text + 1, SPACES), "\"'") > 0;
    return count > MAX_ATTRIBUTES;
}

int fovea_document_parse_xml(Document *doc, char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    xmlSAXHandler handler = { .initialized = XML_SAX2_MAGIC,
                              .internalSubset = refuse_document_type,
                              .startElementNs = start_element,
                              .endElementNs = end_element,
                              .characters = add_characters,
                              .ignorableWhitespace = add_characters,
                              .cdataBlock = add_characters,
                              .serror = report };
    Builder b = { .doc = doc };

    if (has_too_many_attributes(text))
        return BROKEN(doc, "it has more than %d attributes", MAX_ATTRIBUTES);
    pthread_once(&once, xmlInitParser);
    b.parser = xmlCreatePushParserCtxt(&handler, &b, NULL, 0, NULL);
    if (!b.parser)
        return fovea_document_out_of_memory(doc);
    /* Keys and numbers are ASCII, so other bytes, and the declared encoding, do not matter. */
    for (char *c = text; *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    xmlCtxtUseOptions(b.parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
    text += strspn(text, SPACES);
    if (xmlParseChunk(b.parser, text, (int)strlen(text), 1) && b.depth)
        BROKEN(doc, "it is not valid XML");
    xmlFreeParserCtxt(b.parser);
    return doc->errors->status;
}
