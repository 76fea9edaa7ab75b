/* Finding the daemon, and starting `hdrd`. */
#include "client.h"
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <stdlib.h>
#endif

enum { MAX_RUNTIME_FOLDER = 89 }; /* leaves room for "/hdr/hdrd.sock" in every system's sun_path */

/* The daemon outlives the session, so it gets no secrets, agent markers or settings of one project. */
static const char *const INHERITED[] = {
    "HOME=", "PATH=", "XDG_", "LANG=", "LC_", "TZ=", "TMPDIR=", "LD_LIBRARY_PATH=",
    "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_NOSYSTEM=", "HDR_WATCH=", NULL,
};

static bool is_own_folder(const struct stat *status) {
    return S_ISDIR(status->st_mode) && status->st_uid == geteuid();
}

static void socket_folder(char folder[MAX_PATH]) {
    Bytes runtime = text(variable("XDG_RUNTIME_DIR"));
    struct stat status;
    if (starts_with(runtime, "/") && runtime.size <= MAX_RUNTIME_FOLDER && stat(runtime.data, &status) == 0 &&
        is_own_folder(&status) && access(runtime.data, W_OK) == 0 && join(folder, runtime, "/hdr") &&
        (lstat(folder, &status) != 0 || is_own_folder(&status)))
        return;

    /* Named after all that isolates an instance, so that instances stay apart here too. */
    uint32_t instance = crc32(crc32(crc32(0, runtime), text(variable("XDG_STATE_HOME"))), text(variable("HOME")));
    uint64_t name = (uint64_t)geteuid() << 32 | instance;
    char digits[17] = "";
    for (int i = 15; i >= 0; i--, name >>= 4) digits[i] = "0123456789abcdef"[name & 15];
    join(folder, text("/tmp/hdr-"), digits);
}

static bool peer_is_same_user(int fd) {
#ifdef __linux__
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
#else
    uid_t user;
    gid_t group;
    return getpeereid(fd, &user, &group) == 0 && user == geteuid();
#endif
}

int connect_to_daemon(void) {
    char folder[MAX_PATH];
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socket_folder(folder);
    memcpy(address.sun_path, folder, strlen(folder));
    memcpy(address.sun_path + strlen(folder), "/hdrd.sock", sizeof "/hdrd.sock");

    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0) return -1;
    fcntl(fd, F_SETFL, O_NONBLOCK); /* or connect() would wait for ever on a frozen daemon's full queue */
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 && peer_is_same_user(fd)) return fd;
    close(fd);
    return -1;
}

static Bytes own_folder(char path[MAX_PATH]) {
#ifdef __APPLE__
    char link[MAX_PATH];
    uint32_t room = sizeof link;
    ssize_t size = _NSGetExecutablePath(link, &room) == 0 && realpath(link, path) ? (ssize_t)strlen(path) : 0;
#else
    ssize_t size = readlink("/proc/self/exe", path, MAX_PATH);
#endif
    while (size > 0 && path[--size] != '/') continue;
    return (Bytes){path, size > 0 ? (size_t)size : 0};
}

static void drop_uninherited_variables(void) {
    char **kept = environ;
    for (char **entry = environ; *entry; entry++) {
        const char *const *prefix = INHERITED;
        while (*prefix && !starts_with(text(*entry), *prefix)) prefix++;
        if (*prefix) *kept++ = *entry;
    }
    *kept = NULL;
}

static void try_hdrd_in(Bytes folder, const char *mode) {
    char path[MAX_PATH];
    if (starts_with(folder, "/") && join(path, folder, "/hdrd"))
        execve(path, (char *[]){path, (char *)mode, NULL}, environ);
}

static _Noreturn void become_hdrd(int channel, const char *mode) {
    char self[MAX_PATH];
    Bytes beside = own_folder(self);
    /* A harness waits until the hook's pipes close. hdrd closes the descriptors above these itself. */
    dup2(channel, STDIN_FILENO);
    int null = open("/dev/null", O_WRONLY);
    if (dup2(null, STDOUT_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0 || chdir("/") != 0) _exit(127);
    setsid();
    drop_uninherited_variables();
    try_hdrd_in(beside, mode);
    for (const char *start = variable("PATH"), *end = start; *end; start = end + 1) {
        for (end = start; *end && *end != ':';) end++;
        try_hdrd_in((Bytes){start, (size_t)(end - start)}, mode);
    }
    _exit(127);
}

/* Runs `hdrd MODE`, detached, with the other end of the returned socket as its standard input. */
int spawn_hdrd(const char *mode) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return -1;
    if (fork() == 0) {
        close(ends[0]);
        become_hdrd(ends[1], mode);
    }
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    return ends[0];
}
