#include "gate.h"

#include "scope.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PatienceMs = 20000, DelayMs = 10, StrayWorkMs = 2 };

struct Gate {
    sem_t opened;
    long timeoutMs;
    atomic_bool passed;
    atomic_int owners; /* the test and the host function, either of which may finish first */
};

static void release(Gate *gate) {
    if (atomic_fetch_sub(&gate->owners, 1) == 1) {
        sem_destroy(&gate->opened);
        free(gate);
    }
}

static struct timespec fromNow(long milliseconds) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    const long nanoseconds = time.tv_nsec + milliseconds * 1000000;
    time.tv_sec += nanoseconds / 1000000000;
    time.tv_nsec = nanoseconds % 1000000000;
    return time;
}

static void waitAtGate(void *argument) {
    Gate *gate = argument;
    const struct timespec deadline = fromNow(gate->timeoutMs);
    while (sem_timedwait(&gate->opened, &deadline) != 0 && errno == EINTR) {
    }
    gate->passed = true;
    release(gate);
}

static void abandon(void *argument) {
    Gate *gate = argument;
    sem_post(&gate->opened);
    release(gate);
}

static Gate *queueGate(gpuStream_t stream, long timeoutMs) {
    Gate *gate = calloc(1, sizeof *gate);
    CHECK(gate != NULL);
    sem_init(&gate->opened, 0, 0);
    gate->timeoutMs = timeoutMs;
    gate->owners = 2;
    deferEarly(abandon, gate);
    OK(gpuLaunchHostFunc(stream, waitAtGate, gate));
    return gate;
}

Gate *holdStream(gpuStream_t stream) {
    return queueGate(stream, PatienceMs);
}

Gate *delayStream(gpuStream_t stream) {
    return queueGate(stream, DelayMs);
}

void openGate(Gate *gate) {
    if (gate->passed) {
        FAIL("a call waited for a stream that was being held");
    }
    sem_post(&gate->opened);
}

bool hasPassed(Gate *gate) {
    return gate->passed;
}

void letStrayWorkRun(void) {
    usleep(StrayWorkMs * 1000);
}
