/* How a report gets out, whatever it is about. */
#include "both_forms.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* These are written in C++, and only the second is optimized. Each gives the line of its
 * allocation. */
int allocateThroughOverload(int **memory);
int allocateThroughInlinedOverload(int **memory);

static int lineOfAllocation;
static int linesOfFrees[2];

__attribute__((noinline)) static void freeTwice(bool faulty) {
    int *memory = NULL;
    lineOfAllocation = allocateThroughOverload(&memory);
    linesOfFrees[0] = (gpuFree(memory), __LINE__);
    linesOfFrees[1] = (gpuFree(faulty ? memory : NULL), __LINE__);
}

TEST(each_call_has_its_line_even_behind_an_overload) {
    SKIP_IF(dlopen("libdw.so.1", RTLD_LAZY) == NULL, "libdw is not installed");
    const char *report = reportsOf(freeTwice, true);
    checkReport(report,
                SAYING("double free", "(freeTwice)", "(freeTwice)", "(allocateThroughOverload)"));
    CHECK_CONTAINS(placeAfter(report, "frees it again"),
                   scopedText("reports.c:%d", linesOfFrees[1]));
    CHECK_CONTAINS(placeAfter(report, "freed it"), scopedText("reports.c:%d", linesOfFrees[0]));
    CHECK_CONTAINS(placeAfter(report, "allocated"),
                   scopedText("overloads.cpp:%d", lineOfAllocation));
}

static int linesOfInlinedFree[2];

__attribute__((always_inline)) static inline void freeInline(void *memory) {
    linesOfInlinedFree[0] = (gpuFree(memory), __LINE__);
}

static void *freeTwiceInline(void *unused) {
    int *memory = NULL;
    lineOfAllocation = allocateThroughInlinedOverload(&memory);
    gpuFree(memory);
    linesOfInlinedFree[1] = (freeInline(memory), __LINE__);
    return unused;
}

static void freeTwiceOnSmallStack(bool faulty) {
    (void)faulty;
    OK(gpuFree(NULL));
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 * KiB);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, &attributes, freeTwiceInline, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

TEST(inlined_calls_are_followed_and_a_small_stack_is_enough) {
    SKIP_IF(dlopen("libdw.so.1", RTLD_LAZY) == NULL, "libdw is not installed");
    const char *report = reportsOf(freeTwiceOnSmallStack, true);
    checkReport(report, SAYING("double free",
                               scopedText("reports.c:%d, inlined at /", linesOfInlinedFree[0]),
                               scopedText("reports.c:%d", linesOfInlinedFree[1])));
    const char *allocation = placeAfter(report, "allocated");
    CHECK_CONTAINS(allocation, scopedText("overloads.cpp:%d (", lineOfAllocation));
    CHECK_EQ(countOf(allocation, "overloads.h"), 0);
}

TEST(without_libdw_a_place_is_as_addr2line_takes_it) {
    const char *broken = scratchPath("libdw.so.1");
    CHECK_EQ(close(creat(broken, 0600)), 0);
    const char *folders = given("LD_LIBRARY_PATH");
    if (strstr(folders, scratchPath("")) == NULL) {
        restartWith("LD_LIBRARY_PATH", scopedText("%s:%s", scratchPath(""), folders));
    }
    char *object = scopedText("%s", placeAfter(reportsOf(freeTwice, true), "freed it"));
    CHECK_CONTAINS(object, " 0x");
    char *offset = strstr(object, " 0x");
    *offset++ = '\0';
    offset[strcspn(offset, " ")] = '\0';
    CHECK_CONTAINS(outputOf((char *const[]){"addr2line", "-e", object, offset, NULL}),
                   scopedText("reports.c:%d", linesOfFrees[0]));
}

static int ends[2];

static void freeTwiceIntoPackets(bool faulty) {
    dup2(ends[1], STDERR_FILENO);
    freeTwice(faulty);
}

TEST(a_report_is_one_write_that_names_the_rank) {
    set("OMPI_COMM_WORLD_RANK", "37");
    set("OMPI_COMM_WORLD_SIZE", "64");
    CHECK_EQ(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    CHECK_TEXT(runAlone("on", freeTwiceIntoPackets, true).ending, cleanEnding);
    char packet[4096] = "";
    CHECK(recv(ends[0], packet, sizeof packet - 1, MSG_DONTWAIT) > 0);
    checkReport(packet, SAYING("double free", "(allocateThroughOverload)\n"));
    *strchr(packet, ']') = '\0';
    CHECK_CONTAINS(packet, "rank 37");
    CHECK_EQ(recv(ends[0], packet, sizeof packet, MSG_DONTWAIT), -1);
}

static void freeTwiceTenTimes(bool faulty) {
    for (volatile int round = 0; round < 10; ++round) {
        freeTwice(faulty);
        fputs("goes on\n", stderr);
    }
}

TEST(repeats_are_counted_and_abort_stops_at_the_first) {
    const Outcome reporting = runAlone("1", freeTwiceTenTimes, true);
    CHECK_TEXT(reporting.ending, cleanEnding);
    CHECK_EQ(countOf(reporting.printed, "double free"), 1);
    CHECK_CONTAINS(reporting.printed, "left out 9 more");

    const Outcome aborting = runAlone(" Abort ", freeTwiceTenTimes, true);
    checkReport(aborting.printed, SAYING("double free"));
    CHECK_CONTAINS(aborting.ending, "Abort");
    CHECK_EQ(countOf(aborting.printed, "goes on"), 0);

    CHECK_EQ(countOf(runAlone("off", freeTwiceTenTimes, true).printed, "check"), 0);
}

#define TWICE(step) step step
#define SIXTY_FOUR_TIMES(step) TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(step))))))

static void leakFromManyPlaces(bool faulty) {
    void *memory = NULL;
    SIXTY_FOUR_TIMES(gpuMallocNonBlocking(&memory, faulty ? 1 : 0);)
    OK(gpuMallocNonBlocking(&memory, faulty ? 2 : 0));
}

TEST(there_are_at_most_50_of_a_kind_and_the_largest_leak_is_first) {
    const char *printed = runAlone("on", leakFromManyPlaces, true).printed;
    CHECK_EQ(countOf(printed, "check: leak: "), 50);
    CHECK(strstr(printed, "leak: 2 bytes") == strstr(printed, "leak: "));
    CHECK_CONTAINS(printed, "left out 15 more");
}
