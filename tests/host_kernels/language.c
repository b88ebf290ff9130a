/* What kernels can say. These cases run with the oldest and the newest Clang. */
#include "compiling.h"

#include <string.h>

typedef struct Build {
    const char *label;
    const char *options[4];
} Build;

/* Gives the name of the next KERNEL in the source, and steps past it. NULL after the last. */
static const char *nextKernel(const char **source) {
    static const char start[] = "\nKERNEL ";
    const char *found = strstr(*source, start);
    if (found == NULL) {
        return NULL;
    }
    *source = found + strlen(start);
    return scopedText("%.*s", (int)strcspn(*source, "("), *source);
}

/* Runs each kernel of a source that uses expect.cu, in blocks of each shape. */
static void checkKernels(const char *file, const Build *build, const unsigned grid[3],
                         const unsigned (*blocks)[3], size_t blockCount) {
    const char *source = sourceText(file);
    gpuModule_t module = compiledFrom(infoFor(source, build->options, NULL));
    const int *failedLine = variableOf(module, "failedLine");
    unsigned *checkCount = variableOf(module, "checkCount");
    CHECK_CONTAINS(source, "\nKERNEL ");
    for (const char *name = NULL; (name = nextKernel(&source)) != NULL;) {
        for (const unsigned(*block)[3] = blocks; block < blocks + blockCount; ++block) {
            noteStep("%s in blocks of %u, %u, %u", name, (*block)[0], (*block)[1], (*block)[2]);
            *checkCount = 0;
            OK(gpuModuleLaunchKernel(functionOf(module, name), grid[0], grid[1], grid[2],
                                     (*block)[0], (*block)[1], (*block)[2], 4 * KiB, NULL, NULL,
                                     NULL));
            OK(gpuDeviceSynchronize());
            CHECK_EQ(*failedLine, 0);
            CHECK(*checkCount > 0);
        }
    }
}

static const Build threadBuilds[] = {{"optimized", {NULL}},
                                     {"for a debugger", {"-g", "-std=c++11"}}};

TABLE_TEST(threads_and_blocks_work_together, threadBuilds) {
    static const unsigned blocks[][3] = {{1, 1, 1}, {7, 3, 2}, {1024, 1, 1}, {1, 2, 64}};
    checkKernels("threads.cu", row, (const unsigned[]){5, 3, 2}, blocks, COUNT_OF(blocks));
}

TEST(fibers_and_loops_give_warps_the_same_results) {
    static const unsigned blocks[][3] = {{64, 1, 1}, {6, 4, 4}};
    FOR_EACH(build, threadBuilds) {
        checkKernels("warps.cu", build, (const unsigned[]){1, 1, 1}, blocks, COUNT_OF(blocks));
    }
}

static const Build functionBuilds[] = {
    {"alone", {"-std=c++11"}},
    {"with the standard headers", {"-DWITH_HEADERS", "-std=c++20", "--use_fast_math"}},
};

TABLE_TEST(functions_give_a_gpus_answers, functionBuilds) {
    static const unsigned one[][3] = {{1, 1, 1}};
    checkKernels("functions.cu", row, one[0], one, 1);
}

enum { LoopWords = 256 };

static const unsigned *wordsAfter(gpuModule_t module, const char *kernel, int bound) {
    unsigned *words = scopedAlloc(LoopWords * sizeof *words);
    void *arguments[] = {&words, &bound};
    OK(gpuModuleLaunchKernel(functionOf(module, kernel), 4, 1, 1, 16, 2, 1, 0, NULL, arguments,
                             NULL));
    OK(gpuDeviceSynchronize());
    return words;
}

/* Without optimization, no kernel is split or vectorized. */
TEST(loops_over_threads_change_no_result) {
    const char *source = sourceText("loops.cu");
    gpuModule_t plain = compiledFrom(infoFor(source, STRINGS("-O0"), NULL));
    gpuModule_t optimized = compiled(source);
    static const int bounds[] = {5, 0, 17, 32, 41, 1000};
    for (const char *name = NULL; (name = nextKernel(&source)) != NULL;) {
        FOR_EACH(bound, bounds) {
            noteStep("%s up to %d", name, *bound);
            CHECK_EQ(memcmp(wordsAfter(optimized, name, *bound), wordsAfter(plain, name, *bound),
                            LoopWords * sizeof(unsigned)),
                     0);
        }
    }
}

TEST(an_argument_is_indexed_only_by_threads_that_pass_the_test_before) {
    gpuModule_t module =
        compiled("struct Table { int count, cells[16]; };"
                 "extern \"C\" __global__ void k(Table table, int *out) {"
                 "const long i = (long)threadIdx.x * threadIdx.x * threadIdx.x << 20;"
                 "if (i < table.count && table.cells[i] > 0) out[i] += 3 * out[i + 1] + 7; }");
    int table[17] = {16, 1};
    int *words = scopedAlloc(2 * sizeof *words);
    OK(gpuModuleLaunchKernel(functionOf(module, "k"), 1, 1, 1, 1024, 1, 1, 0, NULL,
                             (void *[]){table, &words}, NULL));
    OK(gpuDeviceSynchronize());
    CHECK_EQ(words[0], 7);
}

static int attributeOf(gpuFunction_t kernel, gpuFuncAttribute attribute) {
    int value = -1;
    OK(gpuFuncGetAttribute(&value, attribute, kernel));
    return value;
}

static void checkKernelsAreFound(gpuModule_t module) {
    static const struct {
        const char *name;
        int result;
        int mostThreads;
        int sharedBytes;
    } kernels[] = {
        {"byMacro", 1, 1024, 0},
        {"inBlock", 2, 64, 0},
        {"read", 3, 1024, 0},
        {"_Z10overloadedPi", 4, 1024, 0},
        {"_Z10overloadedPj", 5, 1024, 0},
        {"outer::inner::nested", 6, 1024, 0},
        {"_ZN5outer5inner9qualifiedEPi", 7, 1024, 0},
        {"unnamed", 8, 96, 0},
        {"internal", 9, 32, 0},
        {"generic<int>", 10, 80, 40},
        {"generic<unsigned, 20>", 20, 160, 80},
        {"_Z7genericIiLi11EEvPT_", 11, 88, 44},
        {"_Z7genericIiLi12EEvPT_", -12, 96, 0},
        {"_Z10befriendedPi", 13, 1024, 0},
        {"quoting", 21 + 34 + '"' - '}' + 1000, 1024, 0},
        {"sharedInCallee", 14, 1024, 40000},
    };
    FOR_EACH(each, kernels) {
        noteStep("%s", each->name);
        gpuFunction_t kernel = functionOf(module, each->name);
        CHECK_EQ(resultOf(module, each->name), each->result);
        CHECK_EQ(attributeOf(kernel, gpuFuncAttributeMaxThreadsPerBlock), each->mostThreads);
        CHECK_EQ(attributeOf(kernel, gpuFuncAttributeSharedSizeBytes), each->sharedBytes);
    }
    gpuFunction_t none = NULL;
    FAILS(gpuErrorSymbolNotFound, gpuModuleGetFunction(&none, module, "_Z9useSharedPi"));
    FAILS(gpuErrorSymbolNotFound, gpuModuleGetFunction(&none, module, "fixed"));
}

static void checkLimits(gpuModule_t module) {
    gpuFunction_t kernel = functionOf(module, "sharedInCallee");
    int result = 0;
    void *arguments[] = {&(int *){&result}};
    const unsigned room = 48 * KiB - 40000;
    FAILS(gpuErrorInvalidValue,
          gpuModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, room + 1, NULL, arguments, NULL));
    OK(gpuModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, room, NULL, arguments, NULL));
    OK(gpuDeviceSynchronize());
    OK(gpuFuncSetAttribute(kernel, gpuFuncAttributeMaxDynamicSharedMemorySize, 16));
    FAILS(gpuErrorInvalidValue, gpuModuleLaunchKernel(LAUNCH_OF(kernel, 1, 1025, &result, NULL)));

    gpuFunction_t bounded = functionOf(module, "inBlock");
    FAILS(gpuErrorInvalidValue, gpuModuleLaunchKernel(LAUNCH_OF(bounded, 1, 65, &result, NULL)));
    int processors = 0;
    int blocks = 0;
    int threads = 0;
    OK(gpuDeviceGetAttribute(&processors, gpuDevAttrMultiProcessorCount, 0));
    OK(gpuModuleOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded, 0, 0));
    CHECK_EQ(blocks, processors);
    CHECK_EQ(threads, 64);
    OK(gpuModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 0));
    CHECK_EQ(blocks, 1);
}

static void checkVariables(gpuModule_t module) {
    void *table = NULL;
    size_t bytes = 0;
    short values[3] = {0};
    OK(gpuModuleGetGlobal(&table, &bytes, module, "&outer::inner::table"));
    CHECK_EQ(bytes, sizeof values);
    CHECK(table == variableOf(module, "_ZN5outer5inner5tableE"));
    OK(gpuMemcpy(values, table, bytes, gpuMemcpyDeviceToHost));
    CHECK_EQ(values[2], 9);
    FAILS(gpuErrorInvalidValue, gpuMemset(table, 0, bytes + 1));
    OK(gpuMemset(variableOf(module, "&fixed"), 0, 8));
    FAILS(gpuErrorSymbolNotFound, gpuModuleGetGlobal(&table, NULL, module, "byMacro"));

    OK(gpuMemcpy(variableOf(module, "optind"), &(int){44}, sizeof(int), gpuMemcpyHostToDevice));
    OK(gpuSetDevice(1));
    CHECK_EQ(resultOf(module, "_Z10overloadedPi"), 4);
    gpuPointerAttributes attributes;
    OK(gpuPointerGetAttributes(&attributes, variableOf(module, "optind")));
    CHECK_EQ(attributes.type, gpuMemoryTypeDevice);
    CHECK_EQ(attributes.device, 1);
    OK(gpuSetDevice(0));
    CHECK_EQ(resultOf(module, "_Z10overloadedPi"), 44);
}

static void checkArgumentsAreCopied(gpuModule_t module) {
    double sums[2][2] = {{0}};
    struct Arguments {
        char letter;
        struct {
            char letter;
            double real;
            int many[40];
        } mixed;
        short small;
        _Alignas(16) float quad[4];
        double *out;
        bool flag;
    } all = {-1, {2, 0.5, {[39] = 10}}, 100, {0, 0, 0, 1000}, sums[0], true};
    void *each[] = {&all.letter, &all.mixed, &all.small, all.quad, &all.out, &all.flag};
    size_t bytes = offsetof(struct Arguments, flag);
    void *packed[] = {GPU_LAUNCH_PARAM_BUFFER_POINTER, &all, GPU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                      GPU_LAUNCH_PARAM_END};
    gpuFunction_t kernel = functionOf(module, "takeAll");
    gpuStream_t stream = newStream(0);
    Gate *gate = holdStream(stream);
    OK(gpuModuleLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, stream, each, NULL));
    all.out = sums[1];
    FAILS(gpuErrorInvalidValue,
          gpuModuleLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, stream, NULL, packed));
    ++bytes;
    OK(gpuModuleLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, stream, NULL, packed));
    memset(&all, 0, sizeof all);
    each[2] = NULL;
    FAILS_SAYING(gpuErrorInvalidValue, "kernel argument 3 of 6 is missing",
                 gpuModuleLaunchKernel(kernel, 1, 1, 1, 2, 1, 1, 0, stream, each, NULL));
    openGate(gate);
    OK(gpuStreamSynchronize(stream));
    FOR_EACH(sum, sums) {
        CHECK((*sum)[0] == 1112.5 && (*sum)[1] == 1114.5);
    }
}

static const Build declarationBuilds[] = {{"optimized", {NULL}}, {"not optimized", {"-O0"}}};

TABLE_TEST(kernels_and_variables_are_found_however_declared, declarationBuilds) {
    gpuModule_t module =
        compiledFrom(infoFor(sourceText("declarations.cu"), row->options,
                             STRINGS("outer::inner::nested", "unnamed", "&internal", "generic<int>",
                                     "generic<unsigned, 20>", "&outer::inner::table", "&fixed")));
    checkKernelsAreFound(module);
    checkLimits(module);
    checkVariables(module);
    checkArgumentsAreCopied(module);
}

static const char *logOf(const char *source) {
    const char *log = refusalOf(infoFor(source, NULL, NULL), gpuErrorCompilationFailed);
    CHECK(strstr(log, "/gpuabi-") == NULL);
    return log;
}

/* Each line after the first is to have an error that blames host devices. */
static void checkEachLineIsRefused(const char *source) {
    const char *log = logOf(source);
    int line = 1;
    for (const char *at = source; (at = strchr(at + 1, '\n')) != NULL;) {
        const char *place = scopedText("user.cu:%d: error: ", ++line);
        CHECK_CONTAINS(log, place);
        const char *error = strstr(log, place);
        CHECK_CONTAINS(scopedText("%.*s", (int)strcspn(error, "\n"), error),
                       "is not supported on host devices");
    }
}

TEST(what_only_a_gpu_can_do_is_refused) {
    checkEachLineIsRefused("__global__ void k(int *a) {\n"
                           "asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*a));\n"
                           "__asm__ volatile(\"\" \"membar.gl;\");\n"
                           "a[1] = __nvvm_read_ptx_sreg_smid(); }");
    checkEachLineIsRefused("__device__ void f(int n, ...) { __builtin_va_list rest;\n"
                           "__builtin_va_start(rest, n); } __global__ void k() { f(1, 2); }");
}

TEST(what_no_gpu_can_do_is_refused) {
    const char *log = logOf("int onHost(); __global__ void k(int *a) {\n"
                            "__shared__ int count = 0;\n"
                            "*a = onHost(); }");
    CHECK_CONTAINS(log, "user.cu:2: error: ");
    CHECK_CONTAINS(log, "user.cu:3: error: ");
}

TEST(the_users_macros_touch_only_the_users_code) {
    gpuModule_t module =
        compiledFrom(infoFor("#define address 1\n#ifndef GONE\n"
                             "template <class T> __global__ void k(int *out) {\n"
                             "assert(false); *out = sizeof(T) + Size + SUM(x, address); }\n#endif",
                             STRINGS("-DType=double", "-DSize=10", "-Dx", "-DSUM(a,b)=a+b",
                                     "-DNDEBUG", "-DGONE", "-UGONE"),
                             STRINGS("k<Type>")));
    CHECK_EQ(resultOf(module, "k<Type>"), 20);
}

TEST(errors_name_the_users_files_and_lines) {
    gpuCompileInfo *info = infoFor("#include <my/a b.h>\n"
                                   "__global__ void __launch_bounds__(\n32) k(int *a,\nint b) {\n"
                                   "    extern __shared__ int\ns[]; }\n"
                                   "int c = missing;\n",
                                   NULL, STRINGS("absent<1>"));
    info->fileName = "dir/it's \"$x\".cu";
    info->headerNames = STRINGS("my/a b.h");
    info->headerSources = STRINGS("\nint d = lacking;");
    const char *log = refusalOf(info, gpuErrorCompilationFailed);
    CHECK_CONTAINS(log, "\nmy/a b.h:2: error: ");
    CHECK_CONTAINS(log, "\n    int d = lacking;\n");
    CHECK_CONTAINS(log, "\ndir/it's \"$x\".cu:7: error: ");
    CHECK_CONTAINS(log, "\n    int c = missing;\n");
    CHECK_CONTAINS(log, "\nname expression absent<1>:1: error: ");
    CHECK(strstr(log, "/gpuabi-") == NULL);

    CHECK_CONTAINS(logOf("\n#include \"nowhere.h\""), "user.cu:2:");
    CHECK_CONTAINS(logOf("__device__ int lost(); __global__ void k() { lost(); }"), "lost()");
    CHECK_CONTAINS(
        logOf("__global__ void k(int i) { __shared__ volatile int big[12289]; big[i] = 1; }"),
        "49156 bytes of shared memory");
}
