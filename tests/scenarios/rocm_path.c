/* ROCM_PATH and HIP_PATH win over the system's HIP. For a HIP that brings its own libraries. */
#include "libraries.h"

#include <glob.h>
#include <libgen.h>
#include <string.h>

/* Links HIP's neighbours into a new prefix, so that the case alone decides HIP's file name. */
static void mirrorFolderOf(const char *hip) {
    glob_t files;
    CHECK_EQ(glob(scopedText("%s/*.so*", dirname(scopedText("%s", hip))), 0, NULL, &files), 0);
    placeFolder("rocm");
    placeFolder("rocm/lib");
    for (size_t i = 0; i < files.gl_pathc; ++i) {
        const char *name = strrchr(files.gl_pathv[i], '/') + 1;
        if (strstr(name, "libamdhip64") == NULL) {
            placeLink(scopedText("rocm/lib/%s", name), files.gl_pathv[i]);
        }
    }
    globfree(&files);
}

static const struct {
    const char *label;
    const char *variable;
} layouts[] = {{"libamdhip64.so.6", "ROCM_PATH"},
               {"libamdhip64.so.7", "ROCM_PATH"},
               {"libamdhip64.so", "HIP_PATH"}};

TABLE_TEST(hip_is_found_as, layouts) {
    useOwnSearchPath();
    const char *hip = given("GPUABI_HIP_LIBRARY");
    mirrorFolderOf(hip);
    const char *link = placeLink(scopedText("rocm/lib/%s", row->label), hip);
    set("GPUABI_HIP_LIBRARY", NULL);
    set("ROCM_PATH", NULL);
    set(row->variable, scratchPath("rocm"));

    checkLibraryInUse(gpuBackendHip, link);
    CHECK_EQ(infoOf(gpuBackendHip).version / 10000000, 6); /* whatever the file's name says */
}

TEST(the_stand_in_for_hip_7_is_found_beside_hip_6) {
    useOwnSearchPath();
    mirrorFolderOf(given("GPUABI_HIP_LIBRARY"));
    placeLink("rocm/lib/libamdhip64.so.6", given("GPUABI_HIP_LIBRARY"));
    const char *newest = placeLink("rocm/lib/libamdhip64.so.7", given("HIP7_STAND_IN"));
    set("GPUABI_HIP_LIBRARY", NULL);
    set("ROCM_PATH", scratchPath("rocm"));

    checkLibraryInUse(gpuBackendHip, newest);
    CHECK_EQ(infoOf(gpuBackendHip).version / 10000000, 7);
}
