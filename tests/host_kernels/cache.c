/* The cache sees whatever Clang reads, however CXX has led it there. */
#include "compiling.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *runsFile(void) {
    return scratchPath("runs");
}

/* A script that notes each compile, and runs the compiler under test with these options. */
static void wrapCompiler(const char *options) {
    writeScratchFile("runs", "", 0600);
    set("CXX", writeScratchFile("wrapper",
                                scopedText("#!/bin/sh\ncd '%s'\n"
                                           "case \"$*\" in *module.cpp*) printf . >>runs; esac\n"
                                           "exec %s \"$@\" %s\n",
                                           scratchPath(""), given("CXX"), options),
                                0700));
}

static int valueAfter(const char *preamble) {
    const char *source =
        scopedText("%s\nextern \"C\" __global__ void k(int *out) { *out = VALUE; }", preamble);
    return resultOf(compiledFrom(infoFor(source, STRINGS("-O0"), NULL)), "k");
}

static void checkHit(const char *preamble, int value) {
    const size_t runs = strlen(readText(runsFile()));
    CHECK_EQ(valueAfter(preamble), value);
    CHECK_EQ(strlen(readText(runsFile())), runs);
}

static const char *define(const char *header, int value) {
    return writeScratchFile(header, scopedText("#define VALUE %d\n", value), 0600);
}

TEST(a_header_behind_a_wrapper_may_be_edited_shadowed_or_added) {
    static const char preamble[] = "#include <outer.h>";
    wrapCompiler(scopedText("'-I%s' -isystem '%s'", scratchPath("first"), newFolder("a $b#")));
    writeScratchFile("a $b#/outer.h",
                     "#if __has_include(<deep/extra.h>)\n#define VALUE 4\n"
                     "#else\n#include <value.h>\n#endif\n",
                     0600);
    newFolder("a $b#/deep");
    define("a $b#/value.h", 1);
    CHECK_EQ(valueAfter(preamble), 1);
    checkHit(preamble, 1);
    define("a $b#/value.h", 2);
    CHECK_EQ(valueAfter(preamble), 2);
    newFolder("first");
    CHECK_EQ(valueAfter(preamble), 2);
    define("first/value.h", 3);
    CHECK_EQ(valueAfter(preamble), 3);
    writeScratchFile("a $b#/deep/extra.h", "", 0600);
    CHECK_EQ(valueAfter(preamble), 4);
}

TEST(a_wrapper_may_name_a_folder_from_another_working_folder) {
    wrapCompiler("-Isite");
    newFolder("site");
    for (int value = 1; value <= 2; ++value) {
        define("site/value.h", value);
        CHECK_EQ(valueAfter("#include <value.h>"), value);
    }
}

TEST(a_macro_may_name_a_header_behind_a_wrapper) {
    wrapCompiler(scopedText("'-I%s' '-I%s'", newFolder("first"), newFolder("second")));
    writeScratchFile("second/outer.h",
                     "#define NAME <value.h>\n#if __has_include(NAME)\n#include NAME\n"
                     "#else\n#define VALUE 1\n#endif\n",
                     0600);
    CHECK_EQ(valueAfter("#include <outer.h>"), 1);
    define("first/value.h", 2);
    CHECK_EQ(valueAfter("#include <outer.h>"), 2);
}

TEST(a_wrapper_may_take_its_options_from_anywhere) {
    wrapCompiler("$(cat options)");
    for (int value = 1; value <= 2; ++value) {
        writeScratchFile("options", scopedText("-DVALUE=%d", value), 0600);
        CHECK_EQ(valueAfter(""), value);
    }
    checkHit("", 2);
}

TEST(a_library_that_a_wrapper_links_may_be_rebuilt) {
    const char *compiler = given("CXX");
    const char *object = scratchPath("value.o");
    wrapCompiler(scopedText("$(case \"$*\" in *module.so*) echo '%s'; esac)", object));
    for (int value = 1; value <= 2; ++value) {
        const char *source =
            writeScratchFile("value.cpp", scopedText("int value() { return %d; }", value), 0600);
        // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the command is the test's own.
        CHECK_EQ(system(scopedText("%s -c -fPIC '%s' -o '%s'", compiler, source, object)), 0);
        CHECK_EQ(valueAfter("__device__ int value();\n#define VALUE value()"), value);
    }
}

TEST(a_header_that_is_edited_during_the_compile_is_not_taken_for_the_one_that_was_read) {
    const char *header = define("value.h", 1);
    wrapCompiler(
        scopedText("'-I%s' $(case \"$*\" in *module.so*) echo '#define VALUE 2' >'%s'; esac)",
                   scratchPath(""), header));
    CHECK_EQ(valueAfter("#include <value.h>"), 1);
    CHECK_EQ(valueAfter("#include <value.h>"), 2);
}

static long pageFaultsOfChildren(void) {
    struct rusage usage;
    CHECK_EQ(getrusage(RUSAGE_CHILDREN, &usage), 0);
    return usage.ru_minflt;
}

TEST(with_a_bare_compiler_a_hit_starts_no_program_and_system_headers_count) {
    static const char preamble[] = "#include <stdint.h>\n#ifndef VALUE\n#define VALUE 1\n#endif";
    set("PATH", "/usr/bin:/bin"); /* Another folder may have ccache under the compiler's name. */
    set("CPLUS_INCLUDE_PATH", newFolder("system"));
    CHECK_EQ(valueAfter(preamble), 1);
    const long faults = pageFaultsOfChildren();
    CHECK_EQ(valueAfter(preamble), 1);
    CHECK_EQ(pageFaultsOfChildren(), faults);
    /* Only the C library's own headers name this one. */
    writeScratchFile("system/features.h", "#include_next <features.h>\n#define VALUE 2\n", 0600);
    CHECK_EQ(valueAfter(preamble), 2);
}
