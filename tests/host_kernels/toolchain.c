/* Finding and running Clang, in processes and folders of all kinds. */
#include "compiling.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void checkCompiles(void) {
    CHECK_EQ(resultOf(compiled(answerSource), "answer"), 42);
}

static const char *refusal(gpuError_t code) {
    return refusalOf(infoFor(answerSource, NULL, NULL), code);
}

static const char *clangWith(const char *options) {
    return scopedText("%s %s", given("CLANG"), options);
}

TEST(cxx_may_be_a_path_with_spaces_or_have_words) {
    const char *path = writeScratchFile("my $compiler", "#!/bin/sh\nexec $CLANG \"$@\"\n", 0700);
    set("CXX", path);
    checkCompiles();
    set("CXX", scopedText(" env\t'%s'  -DWORD=\"4 + $x\" ", path));
    gpuModule_t module =
        compiled("extern \"C\" __global__ void k(int *out) { int $x = 1; *out = WORD; }");
    CHECK_EQ(resultOf(module, "k"), 5);
}

TEST(flags_for_the_programs_own_build_do_not_spoil_kernels) {
    set("CXX", clangWith("-ffast-math -Wl,--gc-sections"));
    gpuModule_t module = compiled("__device__ float zero; extern \"C\" __global__ void k(int *out) "
                                  "{ *out = isnan(zero / zero) ? 1 : 2; }");
    CHECK_EQ(resultOf(module, "k"), 1);
}

TEST(a_missing_compiler_is_named_and_all_else_works) {
    set("CXX", "no-such-c++ -O2");
    CHECK_CONTAINS(refusal(gpuErrorJitCompilerNotFound), "\"no-such-c++\"");
    set("CXX", writeScratchFile("damaged", "no program", 0700));
    CHECK_CONTAINS(refusal(gpuErrorJitCompilerNotFound), "damaged\" cannot be started");
    const char *path = scopedText("%s", given("PATH"));
    set("CXX", " ");
    set("PATH", newFolder("empty"));
    CHECK_CONTAINS(refusal(gpuErrorJitCompilerNotFound), "need Clang 19 to 22. Install one");
    checkCopiesBothWays(0, 1, KiB);
    set("PATH", path);
    checkCompiles();
}

TEST(a_compiler_that_fails_in_silence_is_explained) {
    set("CXX", "false");
    CHECK_CONTAINS(refusal(gpuErrorCompilationFailed), "failed with status 1");
    set("CXX", "true");
    CHECK_CONTAINS(refusal(gpuErrorCompilationFailed), "wrote nothing");
    set("CXX", writeScratchFile("killed", "#!/bin/sh\nkill -9 $$\n", 0700));
    CHECK_CONTAINS(refusal(gpuErrorCompilationFailed), "ended by signal 9");
}

TEST(another_compiler_is_refused_with_the_way_out) {
    set("CXX", "g++");
    const char *message = refusal(gpuErrorJitCompilerNotFound);
    CHECK_CONTAINS(message, "g++\" is not Clang");
    CHECK_CONTAINS(message, "unset CXX");
    set("CXX", writeScratchFile("old", "#!/bin/sh\necho clang version 14.0.6; exit 1\n", 0700));
    CHECK_CONTAINS(refusal(gpuErrorJitCompilerNotFound), "is Clang 14.0.6");
    set("CXX",
        writeScratchFile("babbling", "#!/bin/sh\nfor last; do :; done; echo x >\"$last\"\n", 0700));
    CHECK_CONTAINS(refusal(gpuErrorJitCompilerNotFound), "is not Clang");
    set("CXX", NULL);
    message = refusalOf(infoFor(answerSource, STRINGS("-Xhost=-fipa-pta"), NULL),
                        gpuErrorCompilationFailed);
    CHECK_CONTAINS(message, "unknown argument: '-fipa-pta'");
    CHECK_CONTAINS(message, "are Clang's");
}

TEST(the_state_of_the_process_does_not_reach_the_compiler) {
    const char *report = scratchPath("report");
    set("REPORT", report);
    set("LC_ALL", "de_DE.UTF-8");
    set("LD_PRELOAD", "libm.so.6");
    set("CXX",
        writeScratchFile(
            "reporting",
            "#!/bin/sh\necho \"$LC_ALL\" $LD_PRELOAD $(cat) >\"$REPORT\"\nexec $CLANG \"$@\"\n",
            0700));
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGALRM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_IGN);
    OK(gpuInit(0));
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    checkCompiles();
    CHECK(access("/proc/self/fd/0", F_OK) != 0 && access("/proc/self/fd/1", F_OK) != 0);
    CHECK_TEXT(readText(report), "C\n");
    CHECK_CONTAINS(refusalOf(infoFor("#error first step", NULL, NULL), gpuErrorCompilationFailed),
                   "first step");
    CHECK_CONTAINS(refusalOf(infoFor("second step", NULL, NULL), gpuErrorCompilationFailed),
                   "second step");
}

TEST(odd_paths_work_and_nothing_is_left_behind) {
    const char *temporary = newFolder("a b 'c' \"d\" $e,f;`g`");
    const char *folder = newFolder("-my $(headers)");
    writeScratchFile("-my $(headers)/disk.h", "#define DISK 1", 0600);
    writeScratchFile("-my $(headers)/both.h", "#error the one in memory comes first", 0600);
    set("TMPDIR", temporary);
    gpuCompileInfo *info =
        infoFor("#include <disk.h>\n#include \"both.h\"\n"
                "extern \"C\" __global__ void k(int *out) { *out = DISK + DEEP + sizeof TEXT; }",
                STRINGS("-I", folder, "-DTEXT=\"$(a) 'b'\""), NULL);
    info->headerNames = STRINGS("both.h", "x/y z/deep.h");
    info->headerSources = STRINGS("#include <x/y z/deep.h>", "#define DEEP 20");
    info->headerCount = 2;
    CHECK_EQ(resultOf(compiledFrom(info), "k"), 30);
    info->source = "wrong";
    refusalOf(info, gpuErrorCompilationFailed);
    info->headerNames = STRINGS("both.h", "../../../../../../../../../x.h");
    refusalOf(info, gpuErrorInvalidValue);
    info->headerNames = STRINGS("both.h", scopedText("%s/x.h", temporary));
    refusalOf(info, gpuErrorInvalidValue);
    info->headerNames = STRINGS("both.h", "both.h/x.h");
    CHECK_CONTAINS(refusalOf(info, gpuErrorInvalidValue), "both.h/x.h");
    CHECK_EQ(entryCount(temporary), 0);

    set("TMPDIR", scratchPath("gone"));
    checkCompiles();
}

static int versionOfCode(void) {
    return resultOf(compiled("extern \"C\" __global__ void k(int *out) { *out = VERSION; }"), "k");
}

static void installCompiler(int version) {
    writeScratchFile(
        "real/my-c++",
        scopedText("#!/bin/sh\ncase \"$*\" in *module.cpp*) printf . >>\"$RUNS\"; esac\n"
                   "exec $CLANG -DVERSION=%d \"$@\"\n",
                   version),
        0700);
}

TEST(the_cache_notices_another_compiler_behind_a_wrapper) {
    const char *runs = writeScratchFile("runs", "", 0600);
    const char *real = newFolder("real");
    set("RUNS", runs);
    set("PATH", scopedText("%s:%s:%s", newFolder("wrappers"), real, given("PATH")));
    writeScratchFile("wrappers/my-c++", scopedText("#!/bin/sh\nexec '%s/my-c++' \"$@\"\n", real),
                     0700);
    set("CXX", "my-c++");
    installCompiler(1);
    CHECK_EQ(versionOfCode(), 1);
    const size_t runsOfOneBuild = strlen(readText(runs));
    CHECK_EQ(versionOfCode(), 1);
    CHECK_EQ(strlen(readText(runs)), runsOfOneBuild);
    installCompiler(22);
    CHECK_EQ(versionOfCode(), 22);
    set("CPATH", real);
    CHECK_EQ(versionOfCode(), 22);
    CHECK_EQ(strlen(readText(runs)), 3 * runsOfOneBuild);
}

static void checkEditIsSeen(void) {
    for (int value = 1; value <= 2; ++value) {
        writeScratchFile("site/value.h", scopedText("#define VALUE %d\n", value), 0600);
        gpuModule_t module = compiled(
            "#include <value.h>\nextern \"C\" __global__ void k(int *out) { *out = VALUE; }");
        CHECK_EQ(resultOf(module, "k"), value);
    }
}

TEST(the_cache_sees_headers_that_the_environment_brings) {
    const char *folder = newFolder("site");
    set("CPATH", scopedText("/nowhere:%s", folder));
    checkEditIsSeen();
    set("CPATH", "");
    set("CXX", clangWith(scopedText("'-I%s'", folder)));
    checkEditIsSeen();
}

TEST(code_for_this_nodes_own_cpu_is_not_cached) {
    compiledFrom(infoFor(answerSource, STRINGS("-Xhost=-mtune=native"), NULL));
    set("CXX", clangWith("-mtune=native"));
    checkCompiles();
    CHECK_EQ(entryCount(scratchPath("cache")), 0);
}

TEST(broken_declarations_get_the_compilers_errors) {
    static const char *const sources[] = {
        "__global__ void",     "__global__ void k(int a {", "__global__ ( ) { } )) __shared__",
        "extern __shared__ [", "template __global__ >>();", "__launch_bounds__( asm R\"x(",
    };
    FOR_EACH(source, sources) {
        noteStep("%s", *source);
        CHECK_CONTAINS(refusalOf(infoFor(*source, STRINGS("-O0"), NULL), gpuErrorCompilationFailed),
                       "user.cu:1:");
    }
}
