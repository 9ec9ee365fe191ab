/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* `fovea models`: lists the learned models that have a name, and downloads them. */
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include <libavformat/avio.h>
#include <libavutil/error.h>
#include <libavutil/hash.h>

#include <fovea/infer.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/common/commands.h"
#include "cli/common/errors.h"
#include "cli/common/options.h"
#include "cli/common/output.h"
#include "cli/common/status.h"
#include "cli/media/ffmpeg_log.h"

static const char usage[] =
    "Usage: fovea models [list]\n"
    "       fovea models fetch [OPTION]... NAME\n"
    "\n"
    "Lists the learned models that the filters know by name, or downloads one from its publisher\n"
    "into the cache. Each has a licence of its own, which is shown.\n"
    "\n"
    "  --from URL  take the model from this URL or file instead; its SHA-256 is still checked\n";

enum {
    HEX_SIZE = 2 * AV_HASH_MAX_SIZE + 1,
    MAX_MIB = 4000,
    IR_VERSION_TAG = 0x08, /* the first byte of an ONNX file */
};

static const char *filter_of(const FoveaKnownModel *model)
{
    static const char *const filters[] = { [FOVEA_TASK_DEPTH] = "monodepth",
                                           [FOVEA_TASK_MATTE] = "matte",
                                           [FOVEA_TASK_DETECTION] = "spheredetect",
                                           [FOVEA_TASK_MATCHING] = "densematch" };

    return filters[model->task];
}

static int list(void)
{
    const FoveaKnownModel *model = NULL;
    Path path;

    for (int i = 0; (model = fovea_known_model(i)); i++) {
        const int exists =
            fovea_known_model_path(path.text, sizeof(path.text), model) && !access(path.text, F_OK);

        printf("%-24s %s, for %s\n%24s licence: %s\n%24s %s%s\n", model->name, model->description,
               filter_of(model), "", model->licence, "", exists ? "in " : "not installed",
               exists ? printable(path.text).text : "");
    }
    return 0;
}

/* ---- Fetching ---- */

/* Returns 0 or an AVERROR. `file` may be NULL. */
static int copy(AVIOContext *in, FILE *file, struct AVHashContext *hash)
{
    const int64_t size = avio_size(in);
    Status status = { .log = NULL };
    uint8_t buffer[1 << 16];
    int64_t total = 0;

    if (file)
        status_start(&status, "download", size > 0 ? (double)size : NAN);
    for (int count = 0; (count = avio_read(in, buffer, sizeof(buffer))) != AVERROR_EOF;) {
        if (count < 0)
            return count;
        if ((total += count) > (int64_t)MAX_MIB << 20)
            return AVERROR(EFBIG);
        if (total == count && *buffer != IR_VERSION_TAG)
            return AVERROR_INVALIDDATA;
        av_hash_update(hash, buffer, count);
        if (file && fwrite(buffer, 1, count, file) != (size_t)count)
            return AVERROR(errno);
        if (file)
            status_advance(&status, count);
    }
    if (file)
        status_print(&status, "Received %.1f MB", (double)total * 1e-6);
    return in->error < 0 || (size > 0 && total != size) || !total ? AVERROR(EIO) : 0;
}

/* Reads a URL to its end, for its SHA-256 and, unless NULL, into a file. Returns 0 or an AVERROR.
 */
static int read_url(const char *url, FILE *file, char sum[HEX_SIZE])
{
    struct AVHashContext *hash = NULL;
    AVDictionary *options = NULL;
    AVIOContext *in = NULL;
    int ret = av_dict_parse_string(&options,
                                   "tls_verify=1:rw_timeout=60000000:protocol_whitelist="
                                   "file,http,https,httpproxy,tcp,tls",
                                   "=", ":", 0);

    if (ret >= 0 && (ret = av_hash_alloc(&hash, "SHA256")) >= 0 &&
        (ret = avio_open2(&in, url, AVIO_FLAG_READ, NULL, &options)) >= 0) {
        av_hash_init(hash);
        ret = copy(in, file, hash);
        av_hash_final_hex(hash, (uint8_t *)sum, HEX_SIZE);
    }
    avio_closep(&in);
    av_hash_freep(&hash);
    av_dict_free(&options);
    return ret;
}

static int download(const FoveaKnownModel *model, const char *url, FILE *file)
{
    char sum[HEX_SIZE] = "";
    const int ret = read_url(url, file, sum);

    if (ret == AVERROR_INVALIDDATA)
        return cli_fail("'%s' is not an ONNX file", url);
    if (ret < 0)
        return cli_fail(
            "cannot download '%s': %s. A copy from elsewhere can be installed with --from", url,
            ffmpeg_error_text(ret).text);
    if (model->sha256 && strcmp(sum, model->sha256) != 0)
        return cli_fail("'%s' is not the published %s: its SHA-256 is %s, and should be %s", url,
                        model->name, sum, model->sha256);
    printf("SHA-256: %s, %s\n", sum,
           model->sha256 ? "as expected" : "with no known sum to check it against");
    return 0;
}

static int is_installed(const FoveaKnownModel *model, const Path *path)
{
    char sum[HEX_SIZE] = "";

    return read_url(text_format("file:%s", path->text).text, NULL, sum) >= 0 &&
           (!model->sha256 || !strcmp(sum, model->sha256));
}

static int fetch(const FoveaKnownModel *model, const char *from)
{
    const char *url = from ? from : model->url;
    Output output;
    Path path;

    if (!fovea_known_model_path(path.text, sizeof(path.text), model))
        return cli_fail("there is no cache folder for the model. Set FOVEA_CACHE or HOME");
    ffmpeg_log_capture();
    printf("%s: %s\nLicence: %s\n", model->name, model->description, model->licence);
    if (from || !is_installed(model, &path)) {
        printf("From: %s\n", printable(url).text);
        fflush(stdout);
        fovea_make_parent_folders(path.text);
        if (output_open(&output, path.text, FOVEA_OUTPUT_OWNED) ||
            output_close(&output, download(model, url, output.file)))
            return EXIT_BAD_INPUT;
    }
    printf("Installed in %s. Use it as %s=%s\n", printable(path.text).text, filter_of(model),
           model->name);
    return 0;
}

int models_main(int argc, char **argv)
{
    const char *from = NULL;
    const int status = options_parse(
        argc, argv, (const Option[]){ { "from", .text = &from }, { .name = NULL } }, usage);
    const FoveaKnownModel *model = NULL;
    NameList known = { "" };

    if (status)
        return status;
    if (!from && (optind == argc || (optind + 1 == argc && !strcmp(argv[optind], "list"))))
        return list();
    if (optind + 2 != argc || strcmp(argv[optind], "fetch") != 0)
        return cli_fail("give 'list', or 'fetch' and a name; see 'fovea models --help'");
    for (int i = 0; (model = fovea_known_model(i)); i++) {
        if (!strcmp(argv[optind + 1], model->name))
            return fetch(model, from);
        fovea_name_list_add(&known, model->name);
    }
    return cli_fail("unknown model '%s'. The models are: %s", argv[optind + 1], known.text);
}
