/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses YAML, including OpenCV's dialect, with libyaml. Tags are ignored. */
#include <string.h>
#include <yaml.h>

#include "depth/rig/document.h"

typedef struct Anchor {
    const char *name;
    const Node *node;
    int size; /* in nodes, with aliases expanded */
} Anchor;

/* A list or a map that is still open. */
typedef struct Level {
    Anchor anchor;
    Node *node;
    int is_map;
    const char *key; /* which awaits its value */
} Level;

typedef struct Builder {
    Document *doc;
    Level levels[MAX_NESTING];
    Anchor anchors[MAX_ANCHORS];
    int depth, anchor_count;
    int size; /* in nodes, with aliases expanded */
    int line;
} Builder;

static const char *copy(Builder *b, const yaml_char_t *text)
{
    return text ? fovea_document_copy(b->doc, (const char *)text, strlen((const char *)text))
                : NULL;
}

/* An anchor is known only after its node has ended, so no alias can form a cycle. */
static void add_anchor(Builder *b, Anchor anchor)
{
    if (anchor.name && b->anchor_count == MAX_ANCHORS)
        BROKEN(b->doc, "it has more than %d anchors", MAX_ANCHORS);
    else if (anchor.name && anchor.node)
        b->anchors[b->anchor_count++] = anchor;
}

static Node *add_value(Builder *b, const char *text, int size)
{
    Level *level = &b->levels[b->depth - 1];
    const char *key = level->key;

    if (level->is_map && !key)
        BROKEN(b->doc, "line %d: a key must be a word", b->line);
    b->size += size;
    if (b->size > MAX_NODES)
        BROKEN(b->doc, "it has more than %d values", MAX_NODES);
    level->key = NULL;
    return fovea_document_add(b->doc, level->node, key ? key : "", text, b->line);
}

static void add_scalar(Builder *b, const yaml_event_t *event)
{
    Level *level = &b->levels[b->depth - 1];
    const char *text = copy(b, event->data.scalar.value);

    if (!text)
        return;
    if (strlen(text) != event->data.scalar.length)
        BROKEN(b->doc, "line %d: it has a NUL character", b->line);
    if (!level->is_map || level->key) {
        const char *name = copy(b, event->data.scalar.anchor);

        add_anchor(b, (Anchor){ name, add_value(b, text, 1), 1 + (int)strlen(text) / 16 });
        return;
    }
    if (!strcmp(text, "<<"))
        UNSUPPORTED(b->doc, "line %d: merge keys (<<) are not supported", b->line);
    level->key = text;
}

static void add_alias(Builder *b, const char *name)
{
    for (int i = b->anchor_count - 1; i >= 0; i--) {
        const Anchor *anchor = &b->anchors[i];

        if (strcmp(anchor->name, name) != 0)
            continue;
        Node *node = add_value(b, anchor->node->text, anchor->size);

        if (node)
            node->children = anchor->node->children;
        return;
    }
    BROKEN(b->doc, "line %d: the alias *%.40s has no complete anchor before it", b->line, name);
}

/* OpenCV appends to a file by starting another document, so all documents share the root. */
static void open_level(Builder *b, const yaml_char_t *anchor, int is_map)
{
    if (b->depth == MAX_NESTING) {
        BROKEN(b->doc, "line %d: it is nested more than %d deep", b->line, MAX_NESTING);
        return;
    }
    Level level = { .anchor.size = b->size, .node = &b->doc->root, .is_map = is_map };

    if (b->depth) {
        level.anchor.node = level.node = add_value(b, NULL, 1);
        level.anchor.name = copy(b, anchor);
    }
    b->levels[b->depth++] = level;
}

static void add_event(Builder *b, const yaml_event_t *event)
{
    b->line = (int)event->start_mark.line + 1;
    if (event->type == YAML_MAPPING_START_EVENT)
        open_level(b, event->data.mapping_start.anchor, 1);
    else if (event->type == YAML_SEQUENCE_START_EVENT)
        open_level(b, event->data.sequence_start.anchor, 0);
    else if (!b->depth)
        return;
    else if (event->type == YAML_SCALAR_EVENT)
        add_scalar(b, event);
    else if (event->type == YAML_ALIAS_EVENT)
        add_alias(b, (const char *)event->data.alias.anchor);
    else {
        Anchor anchor = b->levels[--b->depth].anchor;

        anchor.size = b->size - anchor.size;
        add_anchor(b, anchor);
    }
}

/*
 * Blanks directives, since OpenCV's "%YAML:1.0" is not YAML, and lines of comment, since those in
 * its JSON start with "//" and any may be in another encoding.
 */
static void blank_comment_lines(char *text)
{
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        const size_t length = strcspn(line, "\r\n");
        const char *start = line + strspn(line, " \t");

        if (*line == '%' || strchr("#\r\n", *start) || !strncmp(start, "//", 2))
            memset(line, ' ', length);
        line += length;
    }
}

static void report(const Document *doc, const yaml_parser_t *parser, const char *text)
{
    if (parser->error == YAML_MEMORY_ERROR) {
        fovea_document_out_of_memory(doc);
    } else if (parser->error == YAML_READER_ERROR) {
        BROKEN(doc, "byte %zu: %s. Save it as UTF-8 text", parser->problem_offset, parser->problem);
    } else {
        BROKEN(doc, "line %zu is not valid YAML: %s%s", parser->problem_mark.line + 1,
               parser->problem, strstr(text, "\n\t") ? ". Indent with spaces, not tabs" : "");
    }
}

int fovea_document_parse_yaml(Document *doc, char *text)
{
    Builder builder = { .doc = doc };
    yaml_parser_t parser;

    if (!yaml_parser_initialize(&parser))
        return fovea_document_out_of_memory(doc);
    blank_comment_lines(text);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    for (int has_ended = 0; !has_ended && doc->errors->status == FOVEA_OK;) {
        yaml_event_t event;

        if (!yaml_parser_parse(&parser, &event)) {
            report(doc, &parser, text);
            break;
        }
        has_ended = event.type == YAML_STREAM_END_EVENT;
        add_event(&builder, &event);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return doc->errors->status;
}
