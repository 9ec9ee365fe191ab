/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens and closes the log file of each rendition. */
#include "../common/report.h"
#include "quality.h"

int ff_quality_open_logs(QualityContext *s)
{
    const CommonOptions *options = &s->base.options;

    s->logs_are_open = 1;
    if (!options->log_path)
        return 0;
    for (int i = 0; i < s->nb_renditions; i++) {
        Rendition *r = &s->renditions[i];
        const FoveaReportParams params = { FOVEA_REPORT_PARAMS_INIT, .path = options->log_path,
                                           .format = options->log_fmt, .rendition = r->slot,
                                           .rendition_offset = r->index - r->slot };
        const int status = fovea_report_open(&r->report, r->engine->quality, &params);

        if (status < 0)
            return ff_fovea_error(status);
        ff_fovea_log_report_path(&s->base.diag, i, r->report);
    }
    return 0;
}

static void add_defects(const Diagnostics *diag, const Rendition *r)
{
    if (!r->engine || !r->engine->quality)
        return;
    for (const FoveaDiagnostic *d = NULL; (d = fovea_diagnostics_next(diag->list, d));)
        if (diagnostic_applies(d, r->index) &&
            fovea_quality_add_defect(r->engine->quality, r->slot, d) < 0)
            fovea_quality_mark_incomplete(r->engine->quality);
}

int ff_quality_close_logs(QualityContext *s)
{
    int first_error = 0;

    for (int i = 0; i < s->nb_renditions; i++) {
        Rendition *r = &s->renditions[i];

        add_defects(&s->base.diag, r);
        const int ret = ff_fovea_close_report(&s->base.diag, i, &r->report, &r->report_input,
                                              &s->reference_input);

        if (!first_error)
            first_error = ret;
    }
    return first_error;
}
