/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/doctor/runtime_tests.h"

#include <dirent.h>
#include <stdio.h>

#include <fovea/infer.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/common/json.h"
#include "cli/common/path.h"
#include "cli/common/text.h"

#define PREFIX "onnx    "

static void keep_message(void *text, FoveaLogLevel level, const char *message)
{
    (void)level;
    *(Text *)text = text_format("%s", message);
}

static int test_provider(const char *provider)
{
    Text fault = { "" };

    printf(PREFIX "provider %s: ", provider);
    fflush(stdout);
    const int status = fovea_runtime_test(provider, keep_message, &fault);

    if (status == FOVEA_OK)
        puts("passed");
    else
        printf("%s: %s\n", status == FOVEA_ERROR_UNSUPPORTED ? "cannot be used" : "FAILED",
               fault.text);
    return status < 0 && status != FOVEA_ERROR_UNSUPPORTED;
}

static void print_choice(const json_t *choice)
{
    json_t *times = json_object_get(choice, "ms");
    NameList list = { "" };

    for (void *at = json_object_iter(times); at; at = json_object_iter_next(times, at)) {
        const json_t *ms = json_object_iter_value(at);
        const char *name = json_object_iter_key(at);

        fovea_name_list_add(&list, json_is_number(ms)
                                       ? text_format("%s %.1f ms", name, json_number_value(ms)).text
                                       : text_format("%s fails or differs", name).text);
    }
    const Text line = text_format("%s at %s on %d threads: %s was chosen (%s)",
                                  json_text_at(choice, "model"), json_text_at(choice, "size"),
                                  (int)json_integer_value(json_object_get(choice, "threads")),
                                  json_text_at(choice, "provider"), list.text);

    printf(PREFIX "%s\n", printable(line.text).text);
}

static void print_choices(void)
{
    Path path;
    DIR *folder =
        fovea_cache_path(path.text, sizeof(path.text), "providers") ? opendir(path.text) : NULL;

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        json_t *choice = json_load_file(path_of(path.text, "%s", entry->d_name).text, 0, NULL);

        if (*json_text_at(choice, "provider"))
            print_choice(choice);
        json_decref(choice);
    }
    if (folder)
        closedir(folder);
}

int test_runtime(void)
{
    const FoveaRuntimeInfo *runtime = fovea_runtime_info();
    int failed = 0;

    if (runtime->fault) {
        printf(PREFIX "no runtime: %s\n", printable(runtime->fault).text);
        return 0;
    }
    printf(PREFIX "ONNX Runtime %s in %s\n", runtime->version, printable(runtime->path).text);
    for (const char *const *provider = runtime->providers; *provider; provider++)
        failed |= test_provider(*provider);
    print_choices();
    return failed;
}
