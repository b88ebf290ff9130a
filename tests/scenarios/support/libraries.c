#include "libraries.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void useOwnSearchPath(void) {
    restartWith("LD_LIBRARY_PATH",
                scopedText("%s:%s", placeFolder("first"), placeFolder("second")));
}

const char *placeFolder(const char *name) {
    const char *path = scratchPath(name);
    CHECK(mkdir(path, 0700) == 0 || errno == EEXIST);
    return path;
}

const char *placeLink(const char *name, const char *target) {
    const char *path = scratchPath(name);
    CHECK_EQ(symlink(target, path), 0);
    return path;
}

const char *placeFile(const char *name, const void *contents, size_t bytes) {
    const char *path = scratchPath(name);
    FILE *file = fopen(path, "w");
    CHECK(file != NULL);
    const size_t written = fwrite(contents, 1, bytes, file);
    CHECK_EQ(fclose(file), 0);
    CHECK_EQ(written, bytes);
    return path;
}

static bool isSameFile(const char *first, const char *second) {
    struct stat one;
    struct stat other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

void checkLibraryInUse(gpuBackend_t backend, const char *path) {
    OK(gpuInit(0));
    const gpuBackendInfo info = infoOf(backend);
    CHECK_EQ(info.state, gpuBackendStateLoaded);
    if (!isSameFile(info.library, path)) {
        FAIL("the library in use is %s, not %s", info.library, path);
    }
    checkCopiesBothWays(0, 1, KiB);
}

const char *refusalOf(const char *path) {
    int count = 0;
    OK(gpuGetLibraryCount(&count));
    for (int i = 0; i < count; ++i) {
        gpuLibraryInfo info = {.size = sizeof info};
        OK(gpuGetLibraryInfo(&info, i));
        if (strcmp(info.path, path) == 0 && info.refusal != NULL && info.refusal[0] != '\0') {
            return info.refusal;
        }
    }
    FAIL("%s is not among the %d files tried, or was not refused", path, count);
}

bool isMapped(const char *text) {
    return strstr(readText("/proc/self/maps"), text) != NULL;
}

static void checkTransposition(void) {
    enum { edge = 100, unit = 8, row = edge * unit, bytes = edge * row };
    const Buffer source = newBuffer(DeviceMemory, 0, bytes);
    const Buffer target = newBuffer(DeviceMemory, 0, bytes);
    OK(gpuCopyStridedAsync(target.at, (ptrdiff_t[]){row, unit}, source.at, (ptrdiff_t[]){unit, row},
                           (size_t[]){edge, edge}, 2, unit, NULL));
    OK(gpuStreamSynchronize(NULL));
    for (size_t y = 0; y < edge; ++y) {
        for (size_t x = 0; x < edge; ++x) {
            modelCopy(target, y * row + x * unit, source, x * row + y * unit, unit);
        }
    }
    CHECK_BUFFER(target);
}

const char *loadLogOfATransposition(void) {
    set("GPUABI_LOG", "load");
    return stderrOf(checkTransposition);
}
