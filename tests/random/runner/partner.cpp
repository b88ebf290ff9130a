#include "partner.hpp"

#include "owned.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

namespace programs {
namespace {

bool sendMessage(int socket, const Message &message) {
    return send(socket, &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

bool receiveMessage(int socket, Message &message) {
    return recv(socket, &message, sizeof message, 0) == sizeof message;
}

// It waits for nothing on the host, so only the event orders the two processes.
void borrow(Message &it) {
    expect(gpuIpcOpenMemHandle(&it.memory, it.memoryHandle));
    expect(gpuIpcOpenEventHandle(&it.event, it.eventHandle));
    it.stream = newStream(gpuStreamNonBlocking).release();
    expect(gpuMallocHostAsync(&it.pinned, 2 * it.bytes, it.stream));
    void *replacement = static_cast<std::uint8_t *>(it.pinned) + it.bytes;
    std::memcpy(replacement, it.data.data(), it.bytes);

    expect(gpuStreamWaitEvent(it.stream, it.event));
    expect(gpuMemcpyAsync(it.pinned, it.memory, it.bytes, gpuMemcpyDefault, it.stream));
    expect(gpuMemcpyAsync(it.memory, replacement, it.bytes, gpuMemcpyDefault, it.stream));
    expect(gpuEventRecord(it.event, it.stream));
}

void giveBack(Message &it) {
    expect(gpuStreamSynchronize(it.stream));
    std::memcpy(it.data.data(), it.pinned, it.bytes);
    expect(gpuFreeAsync(it.pinned, it.stream));
    expect(gpuIpcCloseMemHandle(it.memory));
    expect(gpuEventDestroy(it.event));
    expect(gpuStreamDestroy(it.stream));
}

void answer(Message &it) {
    expect(gpuSetDevice(it.device));
    switch (it.request) {
    case Message::Request::allocate:
        expect(gpuMalloc(&it.memory, it.bytes));
        return expect(gpuIpcGetMemHandle(&it.memoryHandle, it.memory));
    case Message::Request::free:
        return expect(gpuFree(it.memory));
    case Message::Request::borrow:
        return borrow(it);
    case Message::Request::giveBack:
        return giveBack(it);
    }
}

// One thread may end what another began. The other process orders the two, which the thread
// sanitizer sees only through the counter.
void serve(int socket) {
    static std::atomic<unsigned> turns;
    noteRole("the second process");
    for (Message message{}; receiveMessage(socket, message);) {
        ++turns;
        answer(message);
        ++turns;
        if (!sendMessage(socket, message)) {
            return;
        }
    }
}

void serveAll(const std::array<int, mostThreads> &sockets) {
    // HIP needs its first call on the main thread. A failure shows again in the first request.
    (void)gpuInit(0);
    std::vector<std::jthread> threads;
    threads.reserve(sockets.size());
    for (const int socket : sockets) {
        threads.emplace_back(serve, socket);
    }
}

} // namespace

Partner::Partner() {
    std::array<int, mostThreads> theirs{};
    for (ThreadId thread = 0; thread < mostThreads; ++thread) {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
            fail("cannot make a socket");
        }
        sockets_[thread] = ends[0];
        theirs[thread] = ends[1];
    }
    process_ = fork();
    if (process_ < 0) {
        fail("cannot start the second process");
    }
    for (const int socket : process_ == 0 ? sockets_ : theirs) {
        close(socket);
    }
    if (process_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        serveAll(theirs);
        std::exit(EXIT_SUCCESS);
    }
}

void Partner::dismiss() const {
    for (const int socket : sockets_) {
        close(socket);
    }
    int status = 0;
    if (waitpid(process_, &status, 0) != process_ || status != 0) {
        fail("the second process ended with wait status " + std::to_string(status));
    }
}

void Partner::ask(ThreadId thread, Message::Request request, Message &message) const {
    message.request = request;
    if (!sendMessage(sockets_[thread], message) || !receiveMessage(sockets_[thread], message)) {
        fail("the second process has ended");
    }
}

} // namespace programs
