#include "second_process.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only with _GNU_SOURCE */

enum { patienceSeconds = 30 };
enum { optionArgument = 1, libraryArgument, partArgument, argumentCount };

static const char option[] = "--second-process";

static pid_t second;
static int channel = STDIN_FILENO; /* as the second process finds it */

void startSecondProcess(const char *part) {
    const char *arguments[] = {"/proc/self/exe", option, driverPath, part, NULL};
    int ends[2];
    posix_spawn_file_actions_t actions;
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const int error =
        posix_spawn(&second, arguments[0], &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    channel = ends[0];
    assert_int_equal(error, 0);
}

void expectSecondProcessToPass(void) {
    int status = -1;
    assert_int_equal(waitpid(second, &status, 0), second);
    close(channel);
    assert_int_equal(status, 0);
}

bool isSecondProcess(int argc, char **argv) {
    return argc == argumentCount && strcmp(argv[optionArgument], option) == 0;
}

int playPart(char **argv, const Part *parts) {
    alarm(patienceSeconds);
    /* Outside a case, CMocka prints a failure only if it is to abort. */
    setenv("CMOCKA_TEST_ABORT", "1", true);
    while (parts->name != NULL && strcmp(parts->name, argv[partArgument]) != 0) {
        ++parts;
    }
    if (parts->name == NULL || !openDriver(argv[libraryArgument])) {
        return EXIT_FAILURE;
    }
    setUp(NULL);
    parts->play();
    return tearDown(NULL);
}

void tell(const void *message, size_t bytes) {
    assert_int_equal(send(channel, message, bytes, MSG_NOSIGNAL), bytes);
}

void hear(void *message, size_t bytes) {
    assert_int_equal(recv(channel, message, bytes, 0), bytes);
}

void meet(void) {
    char token = 0;
    tell(&token, sizeof token);
    hear(&token, sizeof token);
}
