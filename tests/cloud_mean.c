/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints the count and the mean of a cloud's points. */
#include <stdio.h>

#include <fovea/cloud.h>

static void print_message(void *unused, FoveaLogLevel level, const char *message)
{
    (void)unused;
    (void)level;
    fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv)
{
    double sums[3] = { 0 };
    FoveaCloud cloud;

    if (argc != 2 || fovea_cloud_read(&cloud, argv[1], print_message, NULL) < 0)
        return 2;
    for (int i = 0; i < 3 * cloud.count; i++)
        sums[i % 3] += cloud.points[i / 3][i % 3];
    printf("%d %.6f %.6f %.6f\n", cloud.count, sums[0] / cloud.count, sums[1] / cloud.count,
           sums[2] / cloud.count);
    fovea_cloud_free(&cloud);
    return 0;
}
