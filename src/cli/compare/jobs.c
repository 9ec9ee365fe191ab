/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cli/compare/jobs.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <libavutil/cpu.h>

#include "cli/common/errors.h"
#include "cli/common/signals.h"
#include "cli/compare/merge.h"
#include "cli/compare/scoring.h"
#include "cli/compare/segments.h"

typedef struct Job {
    pid_t pid;          /* 0 once it has ended */
    FILE *part, *error; /* unnamed files, so nothing is left behind */
    char part_path[32];
} Job;

/* Runs in the child. Only the first draws its progress. */
static int score_part(Comparison *c, const Job *job, int index)
{
    Destinations to = { .json = "-" };

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    cli_mute_errors(1);
    c->segment = index + 1;
    c->runner.label = index ? NULL : c->runner.label;
    if (!c->runner.threads)
        c->runner.threads = (av_cpu_count() + c->segments - 1) / c->segments;
    if (dup2(fileno(job->part), STDOUT_FILENO) < 0)
        cli_fail("cannot write to a temporary file: %s", strerror(errno));
    else if (!destinations_open(&to, 1, FOVEA_OUTPUT_SEGMENT, NULL, 0) && !comparison_run(c) &&
             !segment_write(c, to.logs, 1))
        return 0;
    dprintf(fileno(job->error), "%s", cli_last_error().text);
    return EXIT_BAD_INPUT;
}

static int start_job(Comparison *c, Job *job, int index)
{
    if (!(job->part = tmpfile()) || !(job->error = tmpfile()))
        return cli_fail("cannot create a temporary file: %s", strerror(errno));
    snprintf(job->part_path, sizeof(job->part_path), "/dev/fd/%d", fileno(job->part));
    fflush(NULL);
    const pid_t pid = fork();

    if (!pid)
        _exit(score_part(c, job, index));
    if (pid < 0)
        return cli_fail("cannot start a job: %s", strerror(errno));
    job->pid = pid;
    return 0;
}

static int report_failure(const Job *job, int wait_status)
{
    Text error = { "" };

    if (pread(fileno(job->error), error.text, sizeof(error.text) - 1, 0) > 0)
        return cli_fail("%s", error.text);
    return cli_fail("a job has failed: %s", WIFSIGNALED(wait_status)
                                                ? strsignal(WTERMSIG(wait_status))
                                                : "it gave no reason");
}

/* Returns at the first failure. */
static int wait_for_jobs(Job *jobs, int count)
{
    for (int running = count; running;) {
        int wait_status = 0;
        const pid_t pid = cli_was_interrupted() ? 0 : wait(&wait_status);

        if (cli_was_interrupted())
            return cli_fail("the run was interrupted");
        if (pid < 0 && errno != EINTR)
            return cli_fail("cannot wait for a job: %s", strerror(errno));
        for (Job *job = jobs; pid > 0 && job < jobs + count; job++) {
            if (job->pid != pid)
                continue;
            job->pid = 0;
            running--;
            if (wait_status)
                return report_failure(job, wait_status);
        }
    }
    return 0;
}

static void free_job(const Job *job)
{
    if (job->pid && !kill(job->pid, SIGKILL))
        waitpid(job->pid, NULL, 0);
    if (job->part)
        fclose(job->part);
    if (job->error)
        fclose(job->error);
}

int jobs_compare(Comparison *c, Destinations *to)
{
    Job jobs[MAX_JOBS] = { { .pid = 0 } };
    char *paths[MAX_JOBS];
    Comparison merged = { .count = 0 };
    int status = 0;

    for (int i = 0; i < c->segments && !status; i++) {
        status = start_job(c, &jobs[i], i);
        paths[i] = jobs[i].part_path;
    }
    if (!status)
        status = wait_for_jobs(jobs, c->segments);
    if (!status)
        status = merge_segments(&merged, to, paths, c->segments, 0);
    for (int i = 0; i < c->segments; i++)
        free_job(&jobs[i]);
    return status;
}
