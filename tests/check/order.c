/* Each way in which a program can order two streams, and a near miss of it. */
#include "both_forms.h"

/* A fill in the first stream is followed by one in the second. All is on device 0. */
typedef struct Stage {
    gpuStream_t first;
    gpuStream_t second;
    gpuStream_t third;
    gpuEvent_t event;
    unsigned char *memory;
    unsigned char *spare;
} Stage;

static Stage newStage(void) {
    return (Stage){newStream(0), newStream(0),   newStream(0),
                   newEvent(0),  newMemory(KiB), newMemory(KiB)};
}

/* These are macros, since a report is printed only once for each pair of source locations. */
#define FILL_FIRST(stage) OK(gpuMemsetAsync((stage).memory, 1, KiB, (stage).first))
#define FILL_SECOND(stage) OK(gpuMemsetAsync((stage).memory + 100, 2, 8, (stage).second))

static gpuStream_t firstOrThird(Stage stage, bool faulty) {
    return faulty ? stage.third : stage.first;
}

static void byAnEvent(bool faulty) {
    const Stage stage = newStage();
    OK(gpuEventRecord(stage.event, stage.first));
    FILL_FIRST(stage);
    if (!faulty) {
        OK(gpuEventRecord(stage.event, stage.first));
    }
    OK(gpuStreamWaitEvent(stage.second, stage.event, 0));
    FILL_SECOND(stage);
}

static void byAnEventThatIsRecordedAgain(bool faulty) {
    const Stage stage = newStage();
    FILL_FIRST(stage);
    OK(gpuEventRecord(stage.event, stage.first));
    if (!faulty) {
        OK(gpuStreamWaitEvent(stage.second, stage.event, 0));
    }
    OK(gpuEventRecord(stage.event, stage.third));
    OK(gpuStreamWaitEvent(stage.second, stage.event, 0));
    FILL_SECOND(stage);
}

static void throughAStreamOfAnotherDevice(bool faulty) {
    const Stage stage = newStage();
    gpuStream_t relay = newStream(1);
    gpuEvent_t relayed = newEvent(1);
    FILL_FIRST(stage);
    waitFor(faulty ? stage.third : relay, stage.first, stage.event);
    waitFor(stage.second, relay, relayed);
    FILL_SECOND(stage);
}

static void byWaitingForTheStream(bool faulty) {
    const Stage stage = newStage();
    FILL_FIRST(stage);
    OK(gpuStreamSynchronize(firstOrThird(stage, faulty)));
    FILL_SECOND(stage);
}

static void byPollingTheStream(bool faulty) {
    const Stage stage = newStage();
    FILL_FIRST(stage);
    while (gpuStreamQuery(firstOrThird(stage, faulty)) == gpuErrorNotReady) {
    }
    FILL_SECOND(stage);
}

static void byWaitingForAnEvent(bool faulty) {
    const Stage stage = newStage();
    FILL_FIRST(stage);
    OK(gpuEventRecord(stage.event, firstOrThird(stage, faulty)));
    OK(gpuEventSynchronize(stage.event));
    FILL_SECOND(stage);
}

static void byPollingAnEvent(bool faulty) {
    const Stage stage = newStage();
    FILL_FIRST(stage);
    OK(gpuEventRecord(stage.event, firstOrThird(stage, faulty)));
    while (gpuEventQuery(stage.event) == gpuErrorNotReady) {
    }
    FILL_SECOND(stage);
}

static void byPollingForATime(bool faulty) {
    const Stage stage = newStage();
    float milliseconds = 0;
    FILL_FIRST(stage);
    OK(gpuEventRecord(stage.event, firstOrThird(stage, faulty)));
    while (gpuEventElapsedTime(&milliseconds, stage.event, stage.event) == gpuErrorNotReady) {
    }
    FILL_SECOND(stage);
}

static void byWaitingForTheDevice(bool faulty) {
    const Stage stage = newStage();
    FILL_FIRST(stage);
    gpuCtx_t previous = visitDevice(faulty ? 1 : 0);
    OK(gpuDeviceSynchronize());
    leaveDevice(previous);
    FILL_SECOND(stage);
}

static void byABlockingCall(bool faulty) {
    Stage stage = newStage();
    stage.first = faulty ? stage.first : newBlockingStream(0);
    FILL_FIRST(stage);
    OK(gpuMemset(stage.spare, 0, KiB));
    FILL_SECOND(stage);
}

static void byABlockingPeerCopy(bool faulty) {
    Stage stage = newStage();
    void *remote = newBuffer(DeviceMemory, 1, KiB).at;
    stage.first = faulty ? stage.first : NULL;
    FILL_FIRST(stage);
    OK(gpuMemcpyPeer(remote, 1, stage.spare, 0, KiB));
    FILL_SECOND(stage);
}

/* A copy in device 1's null stream is in device 0's too, if it has memory there. */
static void copyOnSecondDevice(void *memory, gpuStream_t stream) {
    void *pinned = newBuffer(PinnedMemory, 1, KiB).at;
    gpuCtx_t previous = visitDevice(1);
    OK(gpuMemcpyAsync(pinned, memory, KiB, gpuMemcpyDefault, stream));
    leaveDevice(previous);
}

static void byACopyInAnotherDevicesNullStream(bool faulty) {
    Stage stage = newStage();
    stage.first = newBlockingStream(0);
    stage.second = newBlockingStream(1);
    FILL_FIRST(stage);
    copyOnSecondDevice(stage.spare, faulty ? stage.second : NULL);
    FILL_SECOND(stage);
}

static void byFollowingSuchACopy(bool faulty) {
    Stage stage = newStage();
    stage.first = newBlockingStream(1);
    stage.second = newBlockingStream(0);
    FILL_FIRST(stage);
    copyOnSecondDevice(stage.spare, faulty ? stage.first : NULL);
    FILL_SECOND(stage);
}

static void byACopyWithinHostMemory(bool faulty) {
    const Stage stage = newStage();
    unsigned char *pinned = newBuffer(PinnedMemory, 0, KiB).at;
    FILL_FIRST(stage);
    OK(faulty ? gpuCopyStridedAsync(pinned, NULL, pinned + 8, NULL, NULL, 0, 8, stage.first)
              : gpuMemcpyAsync(pinned, pinned + 8, 8, gpuMemcpyDefault, stage.first));
    FILL_SECOND(stage);
}

static void byWorkInTheNullStream(bool faulty) {
    Stage stage = newStage();
    stage.first = newBlockingStream(0);
    stage.second = newBlockingStream(0);
    FILL_FIRST(stage);
    OK(gpuMemsetAsync(stage.spare, 0, KiB, faulty ? stage.third : gpuStreamLegacy));
    FILL_SECOND(stage);
}

static void byTheNullAndPerThreadStreams(bool faulty) {
    Stage stage = newStage();
    stage.first = gpuStreamPerThread;
    stage.second = faulty ? newBlockingStream(0) : NULL;
    FILL_FIRST(stage);
    FILL_SECOND(stage);
}

static void fillInOwnStream(void *stage) {
    OK(gpuMemsetAsync(((Stage *)stage)->memory, 1, KiB, gpuStreamPerThread));
}

static void byBeingOneThreadsStream(bool faulty) {
    Stage stage = newStage();
    stage.second = gpuStreamPerThread;
    faulty ? onFreshThread(fillInOwnStream, &stage) : fillInOwnStream(&stage);
    FILL_SECOND(stage);
}

static void awaitStream(void *stream) {
    OK(gpuStreamSynchronize(stream));
}

static void byAnotherThreadsWait(bool faulty) {
    const Stage stage = newStage();
    FILL_FIRST(stage);
    onFreshThread(awaitStream, firstOrThird(stage, faulty));
    FILL_SECOND(stage);
}

/* An upload has only read its source when it returns. */
static void byADownloadToPageableMemory(bool faulty) {
    const Stage stage = newStage();
    char word[8] = "";
    FILL_FIRST(stage);
    OK(faulty ? gpuMemcpyHtoDAsync(stage.spare, word, sizeof word, stage.first)
              : gpuMemcpyDtoHAsync(word, stage.spare, sizeof word, stage.first));
    FILL_SECOND(stage);
}

static void byAFreeThatWaits(bool faulty) {
    const Stage stage = newStage();
    void *unrelated = NULL;
    OK(gpuMalloc(&unrelated, KiB));
    FILL_FIRST(stage);
    OK(faulty ? gpuFreeNonBlocking(unrelated) : gpuFree(unrelated));
    FILL_SECOND(stage);
}

static void byTheEndOfAContext(bool faulty) {
    Stage stage = newStage();
    gpuCtx_t context = NULL;
    OK(gpuCtxCreate(&context, 0, 1));
    OK(gpuStreamCreate(&stage.first));
    OK(gpuCtxPopCurrent(NULL));
    FILL_FIRST(stage);
    OK(faulty ? gpuStreamDestroy(stage.first) : gpuCtxDestroy(context));
    FILL_SECOND(stage);
    OK(faulty ? gpuCtxDestroy(context) : gpuSuccess);
}

/* The vendor is likely to give the new stream the old one's value. */
static void byWaitingBeforeAStreamIsReplaced(bool faulty) {
    Stage stage = newStage();
    OK(gpuStreamCreateWithFlags(&stage.first, gpuStreamNonBlocking));
    FILL_FIRST(stage);
    OK(faulty ? gpuSuccess : gpuStreamSynchronize(stage.first));
    OK(gpuStreamDestroy(stage.first));
    stage.second = newStream(0);
    FILL_SECOND(stage);
}

/* Another process may wait for it, and then send a message. */
static void byAnEventThatOtherProcessesSee(bool faulty) {
    const Stage stage = newStage();
    gpuEvent_t shared = newInterprocessEvent(0);
    FILL_FIRST(stage);
    OK(gpuEventRecord(faulty ? stage.event : shared, stage.first));
    FILL_SECOND(stage);
}

static void byAWaitBetweenGraphLaunches(bool faulty) {
    const Stage stage = newStage();
    startCapture(stage.third);
    OK(gpuMemsetAsync(stage.memory, 1, KiB, stage.third));
    gpuGraphExec_t instance = finishCapture(stage.third);
    /* These two need no order of the program's. */
    OK(gpuGraphLaunch(instance, stage.third));
    OK(gpuGraphLaunch(instance, stage.first));
    waitFor(faulty ? stage.third : stage.second, stage.first, stage.event);
    FILL_SECOND(stage);
}

static const struct {
    const char *label;
    Program *program;
} ways[] = {
#define WAY(program) {#program, program}
    WAY(byAnEvent),
    WAY(byAnEventThatIsRecordedAgain),
    WAY(throughAStreamOfAnotherDevice),
    WAY(byWaitingForTheStream),
    WAY(byPollingTheStream),
    WAY(byWaitingForAnEvent),
    WAY(byPollingAnEvent),
    WAY(byPollingForATime),
    WAY(byWaitingForTheDevice),
    WAY(byABlockingCall),
    WAY(byABlockingPeerCopy),
    WAY(byACopyInAnotherDevicesNullStream),
    WAY(byFollowingSuchACopy),
    WAY(byACopyWithinHostMemory),
    WAY(byWorkInTheNullStream),
    WAY(byTheNullAndPerThreadStreams),
    WAY(byBeingOneThreadsStream),
    WAY(byAnotherThreadsWait),
    WAY(byADownloadToPageableMemory),
    WAY(byAFreeThatWaits),
    WAY(byTheEndOfAContext),
    WAY(byWaitingBeforeAStreamIsReplaced),
    WAY(byAnEventThatOtherProcessesSee),
    WAY(byAWaitBetweenGraphLaunches),
};

/* All of them run in one process, since a vendor's library is slow to start. */
TEST(a_race_is_found_from_the_order_even_if_each_fill_had_ended) {
    finishEachCall();
    FOR_EACH (way, ways) {
        noteStep("%s", way->label);
        checkBothForms(way->program,
                       SAYING("race", "gpuMemsetAsync", "gpuMemsetAsync writes it in ",
                              "gpuMalloc allocated 1024 bytes of device 0's memory"));
    }
}

static void branchesOfACapture(bool faulty) {
    const Stage stage = newStage();
    startCapture(stage.first);
    waitFor(stage.second, stage.first, stage.event);
    FILL_FIRST(stage);
    if (!faulty) {
        waitFor(stage.second, stage.first, stage.event);
    }
    FILL_SECOND(stage);
    waitFor(stage.first, stage.second, stage.event);
    capturedGraph(stage.first);
}

static void workBesideACapture(bool faulty) {
    const Stage stage = newStage();
    startCapture(stage.first);
    FILL_FIRST(stage);
    FILL_SECOND(stage);
    gpuGraphExec_t instance = finishCapture(stage.first);
    OK(gpuGraphLaunch(instance, faulty ? stage.first : stage.second));
}

/* The node is changed in the instance, so that only its new target can race. */
static void workBesideANode(bool faulty) {
    const Stage stage = newStage();
    gpuGraph_t graph = newGraph();
    gpuGraphNode_t node = NULL;
    gpuMemsetParams fill = {.dst = stage.spare, .elementSize = 1, .width = KiB, .height = 1};
    OK(gpuGraphAddMemsetNode(&node, graph, NULL, 0, &fill));
    gpuGraphExec_t instance = newInstance(graph);
    fill.dst = stage.memory;
    OK(gpuGraphExecMemsetNodeSetParams(instance, node, &fill));
    FILL_SECOND(stage);
    OK(gpuGraphLaunch(instance, faulty ? stage.first : stage.second));
}

static gpuGraph_t capturedFill(Stage stage) {
    startCapture(stage.third);
    OK(gpuMemsetAsync(stage.memory, 1, KiB, stage.third));
    return capturedGraph(stage.third);
}

/* The two launches follow each other, but a fill does not follow the second. */
static void workAfterAnUpdate(bool faulty) {
    const Stage stage = newStage();
    gpuGraphExec_t instance = newInstance(capturedFill(stage));
    OK(gpuGraphLaunch(instance, stage.third));
    OK(gpuGraphExecUpdate(instance, capturedFill(stage), NULL));
    OK(gpuGraphLaunch(instance, faulty ? stage.first : stage.second));
    FILL_SECOND(stage);
}

TEST(the_launches_of_an_instance_stay_in_order_through_an_update) {
    finishEachCall();
    checkBothForms(workAfterAnUpdate,
                   SAYING("race", "gpuGraphLaunch writes", "gpuMemsetAsync writes"));
}

TEST(the_work_of_a_node_races_when_it_is_launched) {
    finishEachCall();
    checkBothForms(workBesideANode,
                   SAYING("race", "gpuMemsetAsync writes", "gpuGraphLaunch writes"));
}

TEST(captured_work_races_within_its_graph_and_when_it_is_launched) {
    finishEachCall();
    checkBothForms(workBesideACapture,
                   SAYING("race", "gpuMemsetAsync writes", "gpuGraphLaunch writes",
                          "gpuMemsetAsync put that into the graph"));
    if (canJoin(0, 0)) {
        checkBothForms(branchesOfACapture,
                       SAYING("race", "gpuMemsetAsync writes", "gpuMemsetAsync writes"));
    }
}
