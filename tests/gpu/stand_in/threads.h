/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a kernel's threads as fibers on one host thread, switching at each barrier. */
#ifndef FOVEA_TESTS_STAND_IN_THREADS_H
#define FOVEA_TESTS_STAND_IN_THREADS_H

enum {
    STAND_IN_POISON = 0xa5
};

typedef struct StandInThread {
    int index, group_x, group_y;
    int opens_group;
} StandInThread;

extern __attribute__((visibility("hidden"))) StandInThread stand_in_thread;

void stand_in_barrier(void);
unsigned stand_in_exchange(unsigned value, int bits);

/* Every second launch runs its threads and workgroups in reverse, to expose missing barriers. */
void stand_in_launch(void (*kernel)(const void *), const void *args, int groups_x, int groups_y,
                     int threads);

#endif
