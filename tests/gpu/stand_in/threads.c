/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum {
    MAX_THREADS = 256,
    STACK_SIZE = (1 << 16) + 320, /* so that their tops fall in different sets of the cache */
};

typedef enum Halt {
    HALT_BARRIER = 1,
    HALT_EXCHANGE,
    HALT_END,
} Halt;

typedef struct Fiber {
    void *place[5];
    Halt halt;
    unsigned exchanges, offered[2];
} Fiber;

StandInThread stand_in_thread;

static Fiber fibers[MAX_THREADS], scheduler;
static void (*running)(const void *);
static const void *running_args;

/* swapcontext() would make two system calls each time. */
static __attribute__((noinline)) void jump(Fiber *to)
{
    __builtin_longjmp(to->place, 1);
}

static void save_and_jump(Fiber *from, Fiber *to)
{
    if (!__builtin_setjmp(from->place))
        jump(to);
}

/* Calling through a volatile pointer makes the compiler assume all scratch registers are lost. */
static void (*volatile switch_to)(Fiber *from, Fiber *to) = save_and_jump;

static void halt(Halt why)
{
    fibers[stand_in_thread.index].halt = why;
    switch_to(&fibers[stand_in_thread.index], &scheduler);
}

void stand_in_barrier(void)
{
    halt(HALT_BARRIER);
}

unsigned stand_in_exchange(unsigned value, int bits)
{
    const int own = stand_in_thread.index;
    const unsigned turn = fibers[own].exchanges++ % 2;

    fibers[own].offered[turn] = value;
    halt(HALT_EXCHANGE);
    return fibers[own ^ bits].offered[turn];
}

static void serve(void)
{
    for (;;) {
        halt(HALT_END);
        running(running_args);
    }
}

static void start_fiber(int index)
{
    static char stacks[MAX_THREADS][STACK_SIZE];
    static ucontext_t context;

    getcontext(&context);
    context.uc_stack = (stack_t){ .ss_sp = stacks[index], .ss_size = STACK_SIZE };
    makecontext(&context, serve, 0);
    stand_in_thread.index = index;
    if (!__builtin_setjmp(scheduler.place))
        setcontext(&context);
}

static void run_group(int threads, int is_backward)
{
    stand_in_thread.opens_group = 1;
    for (int i = 0; i < threads; i++)
        fibers[i].exchanges = 0;
    do {
        for (int i = 0; i < threads; i++) {
            stand_in_thread.index = is_backward ? threads - 1 - i : i;
            switch_to(&scheduler, &fibers[stand_in_thread.index]);
            stand_in_thread.opens_group = 0;
        }
        for (int i = 1; i < threads; i++) {
            if (fibers[i].halt != fibers[0].halt) {
                fputs("stand-in: a group's threads do not all reach one barrier\n", stderr);
                abort();
            }
        }
    } while (fibers[0].halt != HALT_END);
}

void stand_in_launch(void (*kernel)(const void *), const void *args, int groups_x, int groups_y,
                     int threads)
{
    static int is_backward;

    for (int i = 0; i < threads; i++)
        if (!fibers[i].halt)
            start_fiber(i);
    running = kernel;
    running_args = args;
    is_backward = !is_backward;
    for (int i = 0; i < groups_x * groups_y; i++) {
        const int group = is_backward ? groups_x * groups_y - 1 - i : i;

        stand_in_thread.group_x = group % groups_x;
        stand_in_thread.group_y = group / groups_x;
        run_group(threads, is_backward);
    }
}
