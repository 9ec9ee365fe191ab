/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "depth/rig/document.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "depth/common/calibration_file.h"

#define SPACES " \t\r\n"

int fovea_document_fail(const Document *doc, int status, const char *format, ...)
{
    char cause[512];
    va_list arguments;

    if (doc->errors->status < 0)
        return doc->errors->status;
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    fovea_mask_control_characters(cause);
    fovea_log(doc->errors->log, FOVEA_LOG_ERROR,
              status == FOVEA_ERROR_UNSUPPORTED ? UNUSABLE_CALIBRATION "%s"
                                                : BROKEN_CALIBRATION "%s",
              doc->path, cause);
    return doc->errors->status = status;
}

int fovea_document_out_of_memory(const Document *doc)
{
    if (doc->errors->status == FOVEA_OK)
        doc->errors->status = FAIL_MEMORY(doc->errors->log);
    return doc->errors->status;
}

/* ---- Building ---- */

int fovea_document_reserve(Document *doc, size_t size, Arena *arena)
{
    /* A byte may become three in UTF-8, and each string has a terminator. */
    const size_t capacity = 4 * size + 16;

    doc->node_capacity = (int)MIN(capacity, MAX_NODES);
    doc->nodes = fovea_arena_reserve(arena, doc->node_capacity, sizeof(Node));
    doc->strings = fovea_arena_reserve(arena, capacity, 1);
    if (!doc->nodes || !doc->strings)
        return fovea_document_out_of_memory(doc);
    doc->strings_end = doc->strings + capacity;
    return FOVEA_OK;
}

Node *fovea_document_add(Document *doc, Node *parent, const char *key, const char *text, int line)
{
    if (doc->node_count >= doc->node_capacity)
        BROKEN(doc, "it has more than %d values", doc->node_capacity);
    if (doc->errors->status < 0)
        return NULL;
    Node *node = &doc->nodes[doc->node_count++];

    *node = (Node){ key, text, .line = line };
    *(parent->last_child ? &parent->last_child->next : &parent->children) = node;
    return parent->last_child = node;
}

const char *fovea_document_copy(Document *doc, const char *text, size_t length)
{
    char *copy = doc->strings;

    if (length >= (size_t)(doc->strings_end - copy)) {
        BROKEN(doc, "its text expands too much");
        return NULL;
    }
    memcpy(copy, text, length);
    copy[length] = 0;
    doc->strings += length + 1;
    return copy;
}

/* ---- Keys ---- */

static const char *skip_punctuation(const char *word)
{
    return word + strspn(word, "_-. ");
}

static int to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Returns what follows the first of the `names` in `word`, or NULL if it does not start so. */
static const char *skip_name(const char *word, const char *names)
{
    for (word = skip_punctuation(word); *names && *names != ' '; names++) {
        if (*names == '_')
            continue;
        if (to_lower(*word) != to_lower(*names))
            return NULL;
        word = skip_punctuation(word + 1);
    }
    return word;
}

static const char *next_name(const char *names)
{
    const char *blank = strchr(names, ' ');

    return blank ? blank + 1 : NULL;
}

int fovea_is_one_of(const char *word, const char *names)
{
    for (; names; names = next_name(names)) {
        const char *rest = skip_name(word, names);

        if (rest && !*rest)
            return 1;
    }
    return 0;
}

static int is_joined(const char *word, const char *starts, const char *ends)
{
    for (; starts; starts = next_name(starts)) {
        const char *rest = skip_name(word, starts);

        if (rest && fovea_is_one_of(rest, ends))
            return 1;
    }
    return 0;
}

// NOLINTNEXTLINE(misc-no-recursion): the nesting is limited
int fovea_nodes_are_equal(const Node *a, const Node *b)
{
    if (a->text || b->text)
        return a->text && b->text && !strcmp(a->text, b->text);
    for (a = a->children, b = b->children; a && b; a = a->next, b = b->next)
        if (strcmp(a->key, b->key) != 0 || !fovea_nodes_are_equal(a, b))
            return 0;
    return !a && !b;
}

const Node *fovea_node_find_with(const Document *doc, const Node *parent, const char *names,
                                 const char *affixes)
{
    const Node *found = NULL;

    for (const Node *n = parent ? parent->children : NULL; n; n = n->next) {
        if (!is_joined(n->key, names, affixes) && !(*affixes && is_joined(n->key, affixes, names)))
            continue;
        if (found && !fovea_nodes_are_equal(found, n)) {
            BROKEN(doc, "%.40s in line %d and %.40s in line %d give one value twice, and differ",
                   found->key, found->line, n->key, n->line);
            break;
        }
        found = n;
    }
    return found;
}

const Node *fovea_node_require(const Document *doc, const Node *parent, const char *names)
{
    const Node *node = node_find(doc, parent, names);

    if (!node)
        BROKEN(doc, "%.40s has no %.*s", parent && parent != &doc->root ? parent->key : "it",
               (int)strcspn(names, " "), names);
    return node;
}

/* ---- Values ---- */

typedef struct NumberList {
    const Document *doc;
    const char *key;
    double *numbers;
    int capacity, count;
} NumberList;

/* XML has all of a matrix's numbers in one text. */
static void add_words(NumberList *list, const Node *node)
{
    for (const char *at = node->text; *(at += strspn(at, SPACES));) {
        const size_t length = strcspn(at, SPACES);
        char *end = NULL;
        const double number = strtod(at, &end);

        if (end != at + length || !isfinite(number)) {
            BROKEN(list->doc, "line %d: %.40s has '%.*s', which is not a number", node->line,
                   list->key, (int)MIN(length, 40), at);
            return;
        }
        if (list->count < list->capacity)
            list->numbers[list->count] = number;
        list->count++;
        at = end;
    }
}

/* No caller needs more than a few numbers, so a long list is not read to its end. */
enum {
    MAX_COUNTED = 1000
};

// NOLINTNEXTLINE(misc-no-recursion): the nesting is limited
static void add_numbers(NumberList *list, const Node *node)
{
    if (node->text)
        add_words(list, node);
    for (const Node *n = node->children; n && list->doc->errors->status == FOVEA_OK; n = n->next) {
        if (*n->key)
            BROKEN(list->doc, "line %d: %.40s has the key %.40s where numbers are expected",
                   n->line, list->key, n->key);
        else if (list->count > MAX_COUNTED)
            BROKEN(list->doc, "%.40s has more than %d numbers", list->key, MAX_COUNTED);
        else
            add_numbers(list, n);
    }
}

static double matrix_side(const Document *doc, const Node *matrix, const char *name)
{
    const Node *node = node_find(doc, matrix, name);
    double side = NAN;
    NumberList list = { doc, name, &side, 1, 0 };

    if (node)
        add_numbers(&list, node);
    return side;
}

int fovea_node_list(const Document *doc, const Node *node, double *numbers, int capacity)
{
    if (!node)
        return 0;
    const Node *data = node_find(doc, node, "data");
    NumberList list = { doc, node->key, .capacity = capacity };

    list.numbers = numbers;
    add_numbers(&list, data ? data : node);
    const double rows = matrix_side(doc, node, "rows"), cols = matrix_side(doc, node, "cols");

    /* ROS's calibrator has written "cols: 5" above any number of coefficients. */
    if (rows > 1 && cols > 1 && rows * cols != list.count)
        BROKEN(doc, "%.40s has %d numbers, but %g rows and %g columns", node->key, list.count, rows,
               cols);
    return list.count;
}

void fovea_node_numbers(const Document *doc, const Node *node, double *numbers, int count)
{
    const int found = fovea_node_list(doc, node, numbers, count);

    if (node && found != count)
        BROKEN(doc, "line %d: %.40s has %d numbers, not %d", node->line, node->key, found, count);
}

double fovea_node_number(const Document *doc, const Node *node)
{
    double number = 0;

    fovea_node_numbers(doc, node, &number, 1);
    return number;
}

const char *fovea_node_text(const Document *doc, const Node *node)
{
    if (node && !node->text)
        BROKEN(doc, "line %d: %.40s must be a word", node->line, node->key);
    return node && node->text ? node->text : "";
}
