/* Finds a model among the built-in ones or on disk. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <fovea/quality.h>

#include "base/numeric.h"
#include "io/model.h"

/* The phone model is the default one with its transform turned on. */
static const char phone_name[] = "vmaf_v0.6.1_phone", phone_base[] = "vmaf_v0.6.1";

static const BuiltinModel *find_embedded(const char *name)
{
    for (const BuiltinModel *m = fovea_embedded_models; m->name; m++)
        if (!strcasecmp(m->name, name))
            return m;
    return NULL;
}

const char *fovea_builtin_model(int index)
{
    int i = 0;

    for (; fovea_embedded_models[i].name; i++)
        if (i == index)
            return fovea_embedded_models[i].name;
    return i == index && find_embedded(phone_base) ? phone_name : NULL;
}

/* The file's name without its folder and ".json". */
static const char *name_of_path(const char *path, Arena *arena)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    const size_t length = dot && !strcasecmp(dot, ".json") ? (size_t)(dot - name) : strlen(name);

    return fovea_arena_printf(arena, "%.*s", (int)length, name);
}

static int refuse_unknown(const ModelReader *reader)
{
    NameList known = { "" };

    for (int i = 0; fovea_builtin_model(i); i++)
        fovea_name_list_add(&known, fovea_builtin_model(i));
    return FAIL(reader->log, FOVEA_ERROR_MODEL,
                "Unknown model '%s': there is no such file, and the built-in models are: %s",
                reader->source, known.text[0] ? known.text : "none");
}

static int refuse_unreadable(const ModelReader *reader)
{
    return FAIL(reader->log, FOVEA_ERROR_IO, "Cannot read the model file '%s': %s", reader->source,
                strerror(errno));
}

static int load_file(Model *model, const ModelReader *reader)
{
    FILE *file = fopen(reader->source, "rb");
    int status = FOVEA_OK;

    if (!file)
        return errno == ENOENT ? refuse_unknown(reader) : refuse_unreadable(reader);
    /* Pages that the file does not fill are never touched. */
    char *text = malloc(MODEL_MAX_BYTES + 1);
    const size_t size = text ? fread(text, 1, MODEL_MAX_BYTES + 1, file) : 0;

    model->name = name_of_path(reader->source, reader->arena);
    if (!text || !model->name)
        status = FAIL_MEMORY(reader->log);
    else if (ferror(file))
        status = refuse_unreadable(reader);
    else if (size > MODEL_MAX_BYTES)
        status = BROKEN_MODEL(reader, "it is larger than %d MiB", MODEL_MAX_BYTES >> 20);
    else
        status = fovea_model_parse_json(model, text, size, reader);
    free(text);
    fclose(file);
    return status;
}

static int load(Model *model, const ModelReader *reader)
{
    const int is_phone = !strcasecmp(reader->source, phone_name);
    const BuiltinModel *builtin = find_embedded(is_phone ? phone_base : reader->source);

    if (!builtin)
        return load_file(model, reader);
    const int status =
        fovea_model_parse_json(model, (const char *)builtin->json, builtin->size, reader);
    model->name = is_phone ? phone_name : builtin->name;
    if (status == FOVEA_OK && is_phone)
        model->members[0].transform.enabled = 1;
    return status;
}

int fovea_model_load(Model *model, const char *source, Arena *arena, const Log *log)
{
    const ModelReader reader = { source, arena, log };
    locale_t locale = c_locale_enter();

    if (!locale)
        return FAIL_MEMORY(log);
    const int status = load(model, &reader);
    c_locale_leave(locale);
    return status;
}
