/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A YAML, XML or INI file as a tree of keys and values.
 *
 * The first error is logged and kept in `Errors.status`. Later calls are harmless and log nothing,
 * so one check can follow several calls.
 */
#ifndef FOVEA_DEPTH_RIG_DOCUMENT_H
#define FOVEA_DEPTH_RIG_DOCUMENT_H

#include "base/arena.h"
#include "base/log.h"

enum {
    MAX_NODES = 200000, /* an alias counts as all the nodes that it stands for */
    MAX_NESTING = 32,
    MAX_ANCHORS = 256,
    MAX_ATTRIBUTES = 2000,
};

typedef struct Node {
    const char *key;  /* empty in a list */
    const char *text; /* NULL for a list or a map */
    struct Node *children, *last_child, *next;
    int line;
} Node;

typedef struct Errors {
    const Log *log;
    int status;
} Errors;

typedef struct Document {
    const char *path;
    Errors *errors;
    Node root;
    Node *nodes; /* storage */
    int node_count, node_capacity;
    char *strings, *strings_end;
} Document;

/* Reports a malformed file, or with FOVEA_ERROR_UNSUPPORTED a valid one. Returns the status. */
int fovea_document_fail(const Document *doc, int status, const char *format, ...) PRINTF_LIKE(3, 4);

#define BROKEN(doc, ...)      fovea_document_fail(doc, FOVEA_ERROR_INVALID, __VA_ARGS__)
#define UNSUPPORTED(doc, ...) fovea_document_fail(doc, FOVEA_ERROR_UNSUPPORTED, __VA_ARGS__)

/* ---- Parsing. Each parser may change `text`, and returns the status. ---- */

/* Prepares an empty document, whose path and errors are set, for a text of `size` bytes. */
int fovea_document_reserve(Document *doc, size_t size, Arena *arena);
int fovea_document_out_of_memory(const Document *doc);

/* Each returns NULL past a limit. `key` and `text` must outlive the document. */
Node *fovea_document_add(Document *doc, Node *parent, const char *key, const char *text, int line);
const char *fovea_document_copy(Document *doc, const char *text, size_t length);

int fovea_document_parse_yaml(Document *doc, char *text);
int fovea_document_parse_xml(Document *doc, char *text);
int fovea_document_parse_ini(Document *doc, char *text);

/* ---- Reading. A NULL node stands for a missing key. ---- */

/*
 * Returns whether `word` is one of the `names`, which blanks separate. Case is ignored, and so are
 * '_', '-', '.' and ' ' in the word.
 */
int fovea_is_one_of(const char *word, const char *names);

/*
 * Returns the child whose key is one of the `names`, with `affix` before or after it. `affixes` is
 * a list too, and may be empty. It is an error if two such children differ.
 */
const Node *fovea_node_find_with(const Document *doc, const Node *parent, const char *names,
                                 const char *affixes);

static inline const Node *node_find(const Document *doc, const Node *parent, const char *names)
{
    return fovea_node_find_with(doc, parent, names, "");
}

/* Compares two values, but not their own keys. */
int fovea_nodes_are_equal(const Node *a, const Node *b);

/* Like node_find(), but a missing key is an error, which quotes the first name. */
const Node *fovea_node_require(const Document *doc, const Node *parent, const char *names);

/*
 * Reads a number, a list, nested lists, or a matrix with rows, cols and data. Returns how many
 * numbers there are, and stores at most `capacity`.
 */
int fovea_node_list(const Document *doc, const Node *node, double *numbers, int capacity);

/* The same, but any other count is an error. A missing key leaves `numbers` alone. */
void fovea_node_numbers(const Document *doc, const Node *node, double *numbers, int count);

/* Returns a key's single number, or 0 if it is missing. */
double fovea_node_number(const Document *doc, const Node *node);

/* Returns a key's text, or "" if it is missing. */
const char *fovea_node_text(const Document *doc, const Node *node);

#endif
