#include "cc/driver/supervisor.hpp"

#include "base/os/temporary_folder.hpp"
#include "cc/driver/failure.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace gpuabi::cc {
namespace {

// A signal that the caller ignores, as nohup does, stays ignored.
sigset_t signalsToWaitFor() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        struct sigaction action{};
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals, number);
        }
    }
    return signals;
}

struct Ending {
    int status = EXIT_FAILURE;
    int signal = 0; // One that was sent to this process, or that ended the child.
};

Ending waitFor(pid_t child, const sigset_t &signals) {
    for (;;) {
        int signal = 0;
        sigwait(&signals, &signal);
        if (signal != SIGCHLD) {
            return {EXIT_FAILURE, signal};
        }
        if (int status = 0; waitpid(child, &status, WNOHANG) == child) {
            return WIFEXITED(status) ? Ending{WEXITSTATUS(status)}
                                     : Ending{EXIT_FAILURE, WTERMSIG(status)};
        }
    }
}

// The tools get SIGTERM, on which Clang removes the file that it was writing. The caller adopts
// them as their parents end, so none is left when there is no child to wait for.
void endGroup(pid_t leader) {
    kill(leader, SIGKILL);
    waitpid(leader, nullptr, 0);
    kill(-leader, SIGTERM);
    while (waitpid(-leader, nullptr, 0) > 0) {
    }
}

// An output may be /dev/null.
void removeOutputs(const Words &outputs) {
    std::error_code ignored;
    for (const std::string &output : outputs) {
        if (std::filesystem::is_regular_file(std::filesystem::symlink_status(output, ignored))) {
            std::filesystem::remove(output, ignored);
        }
    }
}

pid_t forkOrRefuse() {
    const pid_t child = fork();
    if (child < 0) {
        refuse("cannot start a process: ", std::strerror(errno));
    }
    return child;
}

int guard(const Words &outputs, const std::function<int(const std::string &)> &work,
          const sigset_t &signals) {
    const TemporaryFolder folder;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const pid_t worker = forkOrRefuse();
    if (worker == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("TMPDIR", folder.path().c_str(), 1); // For the tools' own files.
        const int status = work(folder.path());
        std::fflush(nullptr);
        _exit(status);
    }
    setpgid(worker, worker);
    const Ending ending = waitFor(worker, signals);
    if (ending.signal != 0) {
        endGroup(worker);
    }
    if (ending.signal != 0 && sigismember(&signals, ending.signal) == 0) {
        print(concat("gpuabi-cc: error: ended by a signal: ", strsignal(ending.signal), "\n"));
    }
    if (ending.status != EXIT_SUCCESS) {
        removeOutputs(outputs);
    }
    return ending.status;
}

} // namespace

int supervise(const Words &outputs, const std::function<int(const std::string &)> &work) {
    std::signal(SIGCHLD, SIG_DFL);
    std::signal(SIGPIPE, SIG_IGN);
    sigset_t signals = signalsToWaitFor();
    sigset_t blocked = signals;
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, nullptr);
    const pid_t caller = getpid();
    const pid_t guardian = forkOrRefuse();
    if (guardian == 0) {
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGUSR1);
        return getppid() == caller ? guard(outputs, work, blocked) : EXIT_FAILURE;
    }
    const Ending ending = waitFor(guardian, signals);
    if (ending.signal != 0) {
        kill(guardian, SIGUSR1);
        waitpid(guardian, nullptr, 0);
        // Make and shells tell from this that the build was interrupted.
        sigprocmask(SIG_UNBLOCK, &signals, nullptr);
        std::raise(ending.signal);
    }
    return ending.status;
}

} // namespace gpuabi::cc
