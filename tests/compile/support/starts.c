#include "starts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { StatusAfterCompiling = 10, HangSeconds = 200 };

const char *cacheFolder(void) {
    return scratchPath("caches/kernels");
}

void useOwnCache(void) {
    set("GPUABI_CACHE_DIR", cacheFolder());
    set("GPUABI_CACHE_SIZE", NULL);
    const char *wrapper = placeText("c++", "#!/bin/sh\n"
                                           "case \"$*\" in *module.cpp*) echo >>\"$0.runs\"; esac\n"
                                           "exec $CLANG $WRAPPER_OPTIONS \"$@\"\n");
    CHECK_EQ(chmod(wrapper, 0700), 0);
    placeText("c++.runs", "");
    set("CXX", wrapper);
}

static void freeFiles(void *files) {
    globfree(files);
}

const glob_t *filesLike(const char *pattern) {
    glob_t *files = scopedAlloc(sizeof *files);
    const int result = glob(pattern, 0, NULL, files);
    CHECK(result == 0 || result == GLOB_NOMATCH);
    defer(freeFiles, files);
    return files;
}

const glob_t *cacheFiles(void) {
    return filesLike(scopedText("%s/*", cacheFolder()));
}

const char *onlyEntry(void) {
    const glob_t *files = cacheFiles();
    CHECK_EQ(files->gl_pathc, 1);
    return files->gl_pathv[0];
}

struct stat statusOf(const char *path) {
    struct stat status;
    CHECK_EQ(lstat(path, &status), 0);
    return status;
}

/* What changes when a compiler runs. HIP 5 has its compiler inside, so on HIP it is the cache. */
static const char *tracesOfCompilers(void) {
    const char *traces =
        scopedText("%d %zu", isMapped("libnvrtc.so"), strlen(readText(scratchPath("c++.runs"))));
    const glob_t *files = cacheFiles();
    for (size_t i = 0; firstBackendIs(gpuBackendHip) && i < files->gl_pathc; ++i) {
        traces = scopedText("%s %ju", traces, (uintmax_t)statusOf(files->gl_pathv[i]).st_ino);
    }
    return traces;
}

typedef struct Child {
    void (*work)(void *);
    void *argument;
    bool hasCompiled;
} Child;

static void workAndLook(void *argument) {
    Child *child = argument;
    const char *before = tracesOfCompilers();
    child->work(child->argument);
    child->hasCompiled = strcmp(before, tracesOfCompilers()) != 0;
}

static void workInScope(void *child) {
    inScope(workAndLook, child);
}

pid_t beginChild(void (*work)(void *), void *argument) {
    const pid_t process = fork();
    CHECK(process >= 0);
    if (process == 0) {
        static Failure failure;
        Child child = {work, argument, false};
        alarm(HangSeconds);
        if (!attempt(workInScope, &child, &failure)) {
            fprintf(stderr, "%s\n", failure.text);
            exit(EXIT_FAILURE);
        }
        exit(child.hasCompiled ? StatusAfterCompiling : EXIT_SUCCESS);
    }
    return process;
}

static void checkAnswer(void *argument) {
    const Start *start = argument;
    OK(gpuFree(NULL));
    if (start->prepare != NULL) {
        start->prepare();
    }
    gpuModule_t module = compile(start->program);
    CHECK_EQ(valueOf(module, "answer"), start->answer);
    for (const char *const *name = start->program->names; *name != NULL; ++name) {
        functionOf(module, *name);
    }
}

pid_t beginStart(Start start) {
    return beginChild(checkAnswer, &start);
}

bool endedHavingCompiled(pid_t child) {
    const char *ending = awaitEnding(child);
    if (strcmp(ending, scopedText("exited with %d", StatusAfterCompiling)) == 0) {
        return true;
    }
    CHECK_TEXT(ending, cleanEnding);
    return false;
}
