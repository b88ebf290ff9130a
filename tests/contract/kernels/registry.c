/* The calls that gpuabi-cc's code makes, and bundles such as it writes. tests/cc/runtime has the
 * compiler's own objects, which run on host devices too. */
#include "support.h"

#include <stdint.h>
#include <string.h>

/* Only the addresses of these matter. */
static char incrementKernel, totalKernel, totalSymbol, addendsSymbol, absentSymbol;

static void unregister(void *image) {
    OK(gpuUnregisterImage(image));
}

static gpuRegisteredImage_t newImage(const void *code) {
    gpuRegisteredImage_t image = NULL;
    OK(gpuRegisterImage(&image, code));
    defer(unregister, image);
    OK(gpuRegisterKernel(image, &incrementKernel, "boundedIncrement"));
    OK(gpuRegisterKernel(image, &totalKernel, "addToTotal"));
    OK(gpuRegisterVariable(image, &totalSymbol, "total"));
    OK(gpuRegisterVariable(image, &addendsSymbol, "addends"));
    OK(gpuRegisterVariable(image, &absentSymbol, "absent"));
    return image;
}

static gpuError_t launchOneThread(const void *kernel, gpuStream_t stream) {
    OK(gpuConfigureLaunch(1, 1, 1, 1, 1, 1, 0, stream));
    return gpuLaunchConfigured(kernel, NULL, 0);
}

static unsigned registeredTotal(void) {
    unsigned total = 0;
    OK(gpuVariableRead(&total, &totalSymbol, sizeof total, 0, gpuMemcpyDeviceToHost));
    return total;
}

typedef struct Part {
    const char *name;
    const KernelImage *image;
} Part;

static unsigned char *append(unsigned char *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

static const void *newBundle(const Part *parts, uint64_t count) {
    static const char magic[] = "__CLANG_OFFLOAD_BUNDLE__";
    const size_t room = 128 * KiB;
    unsigned char *bundle = scopedAlloc((count + 1) * room);
    unsigned char *next = append(append(bundle, magic, strlen(magic)), &count, sizeof count);
    for (uint64_t index = 0; index < count; ++index) {
        const Part *part = &parts[index];
        SKIP_IF(part->image->bytes == NULL, "the build needs clang, lld and nvcc for this bundle");
        CHECK_AT_MOST(part->image->size, room);
        const uint64_t entry[] = {(index + 1) * room, part->image->size, strlen(part->name)};
        next = append(append(next, entry, sizeof entry), part->name, strlen(part->name));
        memcpy(bundle + entry[0], part->image->bytes, part->image->size);
    }
    return bundle;
}

BACKEND_TEST(a_registered_kernel_runs_on_its_streams_device) {
    newImage(neededImageFor(device)->bytes);
    const int other = siblingOf(device);
    gpuStream_t stream = newStream(other);
    OK(launchOneThread(&totalKernel, stream));
    OK(gpuStreamSynchronize(stream));
    CHECK_EQ(currentDevice(), device);
    CHECK_EQ(registeredTotal(), initialTotal + (other == device ? sumOfInitialAddends : 0));
    OK(gpuSetDevice(other));
    CHECK_EQ(registeredTotal(), initialTotal + sumOfInitialAddends);
}

BACKEND_TEST(a_registered_kernels_address_is_a_function) {
    newImage(neededImageFor(device)->bytes);
    gpuFunction_t function = (gpuFunction_t)&incrementKernel;
    int threads = 0;
    OK(gpuFuncGetAttribute(&threads, gpuFuncAttributeMaxThreadsPerBlock, function));
    CHECK_EQ(threads, boundedThreads);
    checkIncrements(function, newBuffer(DeviceMemory, device, KiB), newStream(device));
}

BACKEND_TEST(configurations_are_taken_in_reverse_order) {
    newImage(neededImageFor(device)->bytes);
    OK(gpuConfigureLaunch(0, 1, 1, 1, 1, 1, 0, NULL));
    OK(launchOneThread(&totalKernel, NULL));
    FAILS(gpuErrorInvalidConfiguration, gpuLaunchConfigured(&totalKernel, NULL, 0));
    FAILS(gpuErrorMissingConfiguration, gpuLaunchConfigured(&totalKernel, NULL, 0));
    OK(gpuConfigureLaunch(1, 1, 1, 1, 1, 1, (size_t)1 << 32, NULL));
    FAILS(gpuErrorInvalidValue, gpuLaunchConfigured(&totalKernel, NULL, 0));
    OK(gpuConfigureLaunch(1, 1, 1, 1, 1, 1, 0, NULL));
    FAILS(gpuErrorInvalidDeviceFunction, gpuLaunchConfigured(&totalSymbol, NULL, 0));
    CHECK_EQ(registeredTotal(), initialTotal + sumOfInitialAddends);
}

BACKEND_TEST(a_copy_stays_within_its_variable) {
    newImage(neededImageFor(device)->bytes);
    unsigned words[addendCount] = {7, 8};
    const size_t word = sizeof words[0];
    OK(gpuVariableWrite(&addendsSymbol, words, 2 * word, 2 * word, gpuMemcpyHostToDevice));
    FAILS_SAYING(gpuErrorInvalidValue, "past the end",
                 gpuVariableWrite(&addendsSymbol, words, 2 * word, 3 * word, gpuMemcpyDefault));
    FAILS(gpuErrorInvalidValue,
          gpuVariableRead(words, &addendsSymbol, word, SIZE_MAX, gpuMemcpyDefault));
    FAILS(gpuErrorInvalidMemcpyDirection,
          gpuVariableWrite(&addendsSymbol, words, word, 0, gpuMemcpyDeviceToHost));
    FAILS(gpuErrorInvalidSymbol, gpuVariableRead(words, words, word, 0, gpuMemcpyDefault));
    FAILS_SAYING(gpuErrorInvalidSymbol, "\"absent\"",
                 gpuVariableRead(words, &absentSymbol, word, 0, gpuMemcpyDefault));
    gpuStream_t stream = newStream(device);
    OK(gpuVariableReadAsync(words, &addendsSymbol, sizeof words, 0, gpuMemcpyDefault, stream));
    OK(gpuStreamSynchronize(stream));
    CHECK_EQ(memcmp(words, (unsigned[]){1, 20, 7, 8}, sizeof words), 0);
    size_t bytes = 0;
    OK(gpuVariableGetAddress(NULL, &bytes, &addendsSymbol));
    CHECK_EQ(bytes, sizeof words);
    FAILS(gpuErrorInvalidValue, gpuVariableGetAddress(NULL, NULL, &addendsSymbol));
}

BACKEND_TEST(an_image_lasts_until_each_registration_is_undone) {
    const void *code = neededImageFor(device)->bytes;
    gpuRegisteredImage_t image = newImage(code);
    gpuRegisteredImage_t again = NULL;
    OK(gpuRegisterImage(&again, code));
    CHECK(again == image);
    OK(gpuUnregisterImage(again));
    OK(launchOneThread(&totalKernel, NULL));
    disown(image);
    OK(gpuUnregisterImage(image));
    CHECK_EQ(launchOneThread(&totalKernel, NULL), gpuErrorInvalidDeviceFunction);
    FAILS(gpuErrorInvalidResourceHandle, gpuUnregisterImage(image));
    FAILS(gpuErrorInvalidResourceHandle, gpuRegisterKernel(image, &totalKernel, "addToTotal"));
}

BACKEND_TEST(a_kernel_of_two_images_outlives_the_first) {
    const KernelImage *code = neededImageFor(device);
    const void *copy = memcpy(scopedAlloc(code->size + 1), code->bytes, code->size);
    gpuRegisteredImage_t first = newImage(code->bytes);
    newImage(copy);
    OK(launchOneThread(&totalKernel, NULL));
    disown(first);
    OK(gpuUnregisterImage(first));
    OK(launchOneThread(&totalKernel, NULL));
    CHECK_EQ(registeredTotal(), initialTotal + sumOfInitialAddends);
}

enum { Launchers = 6, LaunchesEach = 5 };

static void launchFromAThread(int index, void *device) {
    (void)index;
    OK(gpuSetDevice(*(int *)device));
    for (int launch = 0; launch < LaunchesEach; ++launch) {
        OK(launchOneThread(&totalKernel, NULL));
    }
}

BACKEND_TEST(threads_that_race_to_the_first_launch_share_one_copy) {
    newImage(neededImageFor(device)->bytes);
    onThreads(Launchers, launchFromAThread, &device);
    CHECK_EQ(registeredTotal(), initialTotal + Launchers * LaunchesEach * sumOfInitialAddends);
}

BACKEND_TEST(a_managed_variable_gets_memory_at_its_first_use) {
    static void *pointer;
    static int initial;
    initial = 41;
    gpuRegisteredImage_t image = newImage(&initial); /* The image is never read. */
    FAILS(gpuErrorInvalidValue,
          gpuRegisterManagedVariable(image, (void *)&pointer, &initial, "m", sizeof initial, 3));
    OK(gpuRegisterManagedVariable(image, (void *)&pointer, &initial, "m", sizeof initial, 8192));
    CHECK(pointer == NULL);
    void *address = NULL;
    OK(gpuManagedVariableGetAddress(&address, (void *)&pointer));
    CHECK(address == pointer && (uintptr_t)address % 8192 == 0);
    gpuPointerAttributes attributes;
    OK(gpuPointerGetAttributes(&attributes, address));
    CHECK_EQ(attributes.type, gpuMemoryTypeManaged);
    ++*(int *)address;
    disown(image);
    OK(gpuUnregisterImage(image));
    CHECK(pointer == &initial && initial == 42);
    FAILS(gpuErrorInvalidSymbol, gpuManagedVariableGetAddress(&address, (void *)&pointer));
}

static void skipUnlessOnTheSimulatedDriver(int device) {
    SKIP_IF(backendOf(device) != gpuBackendCuda || rigOf(device) == NULL,
            "the images are made for the simulated NVIDIA GPU");
}

BACKEND_TEST(each_device_gets_its_own_part_of_a_bundle) {
    const Part parts[] = {{"hipv4-amdgcn-amd-amdhsa--gfx90a", &codeObjectImage},
                          {"cuda-nvptx64-nvidia-cuda--compute_50", &ptxImage}};
    SKIP_IF(!imageFits(parts[0].image, device) && !imageFits(parts[1].image, device),
            "the bundle has no part for this device");
    gpuModule_t module = NULL;
    OK(gpuModuleLoadData(&module, newBundle(parts, COUNT_OF(parts))));
    checkIncrements(functionOf(ownModule(module), "boundedIncrement"),
                    newBuffer(DeviceMemory, device, KiB), newStream(device));
}

BACKEND_TEST(a_cubin_that_suits_is_preferred_to_ptx) {
    skipUnlessOnTheSimulatedDriver(device);
    static const KernelImage broken = {".version 1", sizeof ".version 1"};
    const Part parts[] = {{"cuda-nvptx64-nvidia-cuda--compute_90", &broken},
                          {"cuda-nvptx64-nvidia-cuda--sm_90", &cubinImage},
                          {"cuda-nvptx64-nvidia-cuda--sm_75", &wrongCubinImage},
                          {"cuda-nvptx64-nvidia-cuda--sm_100", &wrongCubinImage}};
    newImage(newBundle(parts, COUNT_OF(parts)));
    OK(launchOneThread(&totalKernel, NULL));
    CHECK_EQ(registeredTotal(), initialTotal + sumOfInitialAddends);
}

BACKEND_TEST(ptx_stands_in_for_a_cubin_that_is_refused) {
    skipUnlessOnTheSimulatedDriver(device);
    const Part parts[] = {{"cuda-nvptx64-nvidia-cuda--sm_90", &wrongCubinImage},
                          {"cuda-nvptx64-nvidia-cuda--compute_50", &ptxImage}};
    newImage(newBundle(parts, COUNT_OF(parts)));
    OK(launchOneThread(&totalKernel, NULL));
    CHECK_EQ(registeredTotal(), initialTotal + sumOfInitialAddends);
}

BACKEND_TEST(a_device_with_no_code_names_the_flag_to_add) {
    const Part parts[] = {{"hipv4-amdgcn-amd-amdhsa--gfx1030", &wrongCodeObjectImage},
                          {"cuda-nvptx64-nvidia-cuda--compute_900", &ptxImage}};
    SKIP_IF(imageFits(parts[0].image, device), "this GPU is the one that the bundle is for");
    newImage(newBundle(parts, COUNT_OF(parts)));
    static const char *const flags[] = {[gpuBackendCuda] = "-arch=sm_",
                                        [gpuBackendHip] = "--offload-arch=gfx",
                                        [gpuBackendHost] = "--targets=host"};
    size_t bytes = 0;
    FAILS_SAYING(gpuErrorNoKernelImageForDevice, flags[backendOf(device)],
                 gpuVariableGetAddress(NULL, &bytes, &totalSymbol));
    CHECK_CONTAINS(gpuGetLastErrorMessage(), "code for gfx1030, compute_900");
}
