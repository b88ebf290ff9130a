/* How the kernel language meets what NVRTC and hiprtc have of their own. */
#include "probe.h"

static int hardwareWarpSize(void) {
    int lanes = 0;
    OK(gpuDeviceGetAttribute(&lanes, gpuDevAttrWarpSize, currentDevice()));
    return lanes;
}

/* NVRTC's warpSize is no constant. */
#define WITH_WARP_SIZE(statement)                                                                  \
    "__global__ void k(int *out) {\n" statement "\n}\n"                                            \
    "#ifdef __CUDACC_RTC__\n#define warpSize 32\n#endif\n" ANSWER("warpSize")

static const struct {
    const char *label;
    Program program;
    bool has32Lanes;
} widths[] = {
    {"a mask of 32 bits",
     {.source = WITH_WARP_SIZE("*out = __shfl_sync(0xFFFFFFFF, *out, 0);")},
     true},
    {"an active mask in 32 bits",
     {.source = WITH_WARP_SIZE("*out = __popc(__activemask());")},
     true},
    {"masks of 32 bits only for the other vendor",
     {.source = WITH_WARP_SIZE("#ifdef __HIP_DEVICE_COMPILE__\n"
                               "*out = __popcll(__activemask()) + __shfl(*out, 0);\n"
                               "#else\n*out = __shfl_sync(0xFFFFFFFF, *out, 0);\n#endif")},
     false},
    {"the option",
     {.source = WITH_WARP_SIZE("*out = __ballot(1);"), .options = {"--warp-size=32"}},
     true},
};

TABLE_TEST(the_source_and_the_option_set_the_warp_size, widths) {
    CHECK_EQ(answerOf(&row->program), row->has32Lanes ? 32 : hardwareWarpSize());
}

TEST(a_mask_of_32_bits_is_refused_on_a_warp_of_64) {
    SKIP_IF(hardwareWarpSize() != 64, "the device has warps of 32 lanes");
    const Program program = {.source = WITH_WARP_SIZE("*out = __ballot_sync(0xFFFFFFFF, 1);"),
                             .options = {"--warp-size=native"}};
    CHECK_CONTAINS(errorsOf(&program), "a mask needs 64 bits");
}

TEST(a_source_that_needs_the_vendors_own_headers_gets_them) {
    const Program program = {
        .source = "#include <cmath>\n#include <cstring>\n"
                  "#ifdef __HIP_DEVICE_COMPILE__\n"
                  "__device__ float first(HIP_vector_type<float, 2> v) { return v.x; }\n"
                  "#else\n"
                  "struct uint {};\n"
                  "#endif\n" ANSWER("int(M_PI)")};
    CHECK_EQ(answerOf(&program), 3);
}

TEST(a_toolkits_header_in_a_folder_takes_the_place_of_ours) {
    placeText("cuda_fp16.h", "#define FROM_TOOLKIT 5\n");
    const Program program = {.source = "#include <cuda_fp16.h>\n" ANSWER("FROM_TOOLKIT"),
                             .options = {"-I", scratchPath("")}};
    CHECK_EQ(answerOf(&program), 5);
}

TEST(the_headers_are_cxx11_and_leave_all_macros_as_they_were) {
    const Program program = {
        .source =
            "#define threads 1\n#include <algorithm>\n#include <complex>\n#include <limits>\n"
            "#include <cooperative_groups/reduce.h>\n#include <cuComplex.h>\n"
            "#include <hip/hip_fp16.h>\n#include <hip/hip_math_constants.h>\n"
            "#if defined GPUABI_TARGET_AMD && defined __HIP_DEVICE_COMPILE__ && "
            "!defined __CUDA_ARCH__ && defined __HIP_PLATFORM_AMD__ == (HIP_VERSION_MAJOR > 5)\n"
            "#define VENDOR 2\n"
            "#elif defined GPUABI_TARGET_NVIDIA && defined __CUDA_ARCH__\n"
            "#define VENDOR 1\n"
            "#endif\n" ANSWER("VENDOR * T(threads)"),
        .options = {"-std=c++11", "-DT=int", "-DReal=float", "-Dpi=3.14"}};
    CHECK_EQ(answerOf(&program), firstBackendIs(gpuBackendCuda) ? 1 : 2);
}
