/* The few libc functions the client calls, as raw system calls for Linux on x86-64 and AArch64.
 *
 * Starting a libc costs as much as the rest of a hook call. Everywhere else, and under sanitizers,
 * the client is built without this file. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__) && defined(__LP64__)
__asm__(".text\n.globl _start\n_start: xor %ebp, %ebp\n mov %rsp, %rdi\n and $-16, %rsp\n call enter");

static long trap(long number, long a, long b, long c, long d, long e) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8) : "rcx", "r11", "memory");
    return number;
}
#elif defined(__aarch64__) && defined(__LP64__)
__asm__(".text\n.globl _start\n_start: mov x29, #0\n mov x0, sp\n bl enter");

static long trap(long number, long a, long b, long c, long d, long e) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
}
#else
#error "no system call stubs for this processor"
#endif

char **environ;
int main(int argc, char **argv);

__attribute__((used)) void enter(long *stack) {
    char **argv = (char **)(stack + 1);
    environ = argv + *stack + 1;
    _exit(main((int)*stack, argv));
}

int *__errno_location(void) {
    static int number;
    return &number;
}

static long checked(long result) {
    if (result >= 0) return result;
    errno = (int)-result;
    return -1;
}

#define PADDED(name, a, b, c, d, e, ...) checked(trap(name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e)))
#define CALL(...) PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* glibc declares the address as a transparent union. */
#ifdef __GLIBC__
int connect(int fd, __CONST_SOCKADDR_ARG to, socklen_t size) { return CALL(SYS_connect, fd, to.__sockaddr__, size); }
#else
int connect(int fd, const struct sockaddr *to, socklen_t size) { return CALL(SYS_connect, fd, to, size); }
#endif

int access(const char *path, int mode) { return CALL(SYS_faccessat, AT_FDCWD, path, mode); }
int chdir(const char *path) { return CALL(SYS_chdir, path); }
int clock_gettime(clockid_t clock, struct timespec *time) { return CALL(SYS_clock_gettime, clock, time); }
int close(int fd) { return CALL(SYS_close, fd); }
int dup2(int from, int to) { return from == to ? to : CALL(SYS_dup3, from, to); }
int execve(const char *path, char *const argv[], char *const env[]) { return CALL(SYS_execve, path, argv, env); }
pid_t fork(void) { return CALL(SYS_clone, SIGCHLD); }
char *getcwd(char *path, size_t size) { return CALL(SYS_getcwd, path, size) > 0 && *path == '/' ? path : NULL; }
uid_t geteuid(void) { return CALL(SYS_geteuid); }
int lstat(const char *path, struct stat *to) { return CALL(SYS_newfstatat, AT_FDCWD, path, to, AT_SYMLINK_NOFOLLOW); }
int open(const char *path, int flags, ...) { return CALL(SYS_openat, AT_FDCWD, path, flags); }
ssize_t read(int fd, void *into, size_t size) { return CALL(SYS_read, fd, into, size); }
ssize_t readlink(const char *path, char *to, size_t size) { return CALL(SYS_readlinkat, AT_FDCWD, path, to, size); }
ssize_t sendmsg(int fd, const struct msghdr *message, int flags) { return CALL(SYS_sendmsg, fd, message, flags); }
pid_t setsid(void) { return CALL(SYS_setsid); }
int socket(int family, int type, int protocol) { return CALL(SYS_socket, family, type, protocol); }
int socketpair(int family, int type, int protocol, int to[2]) { return CALL(SYS_socketpair, family, type, protocol, to); }
int stat(const char *path, struct stat *to) { return CALL(SYS_newfstatat, AT_FDCWD, path, to); }
ssize_t write(int fd, const void *data, size_t size) { return CALL(SYS_write, fd, data, size); }

void _exit(int code) {
    for (;;) CALL(SYS_exit_group, code);
}

int fcntl(int fd, int command, ...) {
    va_list rest;
    va_start(rest, command);
    int argument = va_arg(rest, int);
    va_end(rest);
    return CALL(SYS_fcntl, fd, command, argument);
}

int getsockopt(int fd, int level, int name, void *value, socklen_t *size) {
    return CALL(SYS_getsockopt, fd, level, name, value, size);
}

int poll(struct pollfd *wanted, nfds_t count, int milliseconds) {
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    return CALL(SYS_ppoll, wanted, count, &timeout);
}

/* `volatile` stops a compiler from turning these loops back into calls to themselves. */
void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = (char)byte;
    return to;
}

size_t strlen(const char *string) {
    size_t size = 0;
    while (((const volatile char *)string)[size]) size++;
    return size;
}
