/* A second process, which is this program again, with the same driver and a fixture of its own. */
#ifndef GPUABI_RIG_SUITE_SECOND_PROCESS_H
#define GPUABI_RIG_SUITE_SECOND_PROCESS_H

#include "harness.h"

/* The second process's side of a case. An assertion that fails ends that process. */
typedef struct Part {
    const char *name;
    void (*play)(void);
} Part;

#define PART(function) {#function, function}

/* One at a time. It ends itself if it takes too long, which ends every wait for it. */
void startSecondProcess(const char *part);
void expectSecondProcessToPass(void);

/* For main: whether startSecondProcess made these arguments, and the exit status if so. The last
 * part has no name. */
bool isSecondProcess(int argc, char **argv);
int playPart(char **argv, const Part *parts);

/* Between the two processes, either way. */
void tell(const void *message, size_t bytes);
void hear(void *message, size_t bytes);
/* Returns once the other process has called it too. */
void meet(void);

#endif
