/* Strings, time and descriptors. */
#include "client.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

Bytes text(const char *string) { return (Bytes){string, strlen(string)}; }

bool starts_with(Bytes bytes, const char *prefix) {
    for (size_t i = 0; prefix[i]; i++)
        if (i == bytes.size || bytes.data[i] != prefix[i]) return false;
    return true;
}

/* An environment variable's value, or "". */
const char *variable(const char *name) {
    for (char **entry = environ; *entry; entry++) {
        size_t i = 0;
        while (name[i] && (*entry)[i] == name[i]) i++;
        if (!name[i] && (*entry)[i] == '=') return *entry + i + 1;
    }
    return "";
}

/* The value in an entry of the environment if its name ends so, or else NULL. */
const char *value_if_name_ends(const char *entry, const char *ending) {
    size_t name = 0, size = strlen(ending);
    while (entry[name] && entry[name] != '=') name++;
    bool matches = entry[name] && name >= size && starts_with((Bytes){entry + name - size, size}, ending);
    return matches ? entry + name + 1 : NULL;
}

bool join(char path[MAX_PATH], Bytes folder, const char *rest) {
    size_t size = strlen(rest) + 1;
    if (folder.size + size > MAX_PATH) return false;
    memcpy(path, folder.data, folder.size);
    memcpy(path + folder.size, rest, size);
    return true;
}

uint32_t crc32(uint32_t crc, Bytes bytes) {
    crc = ~crc;
    for (size_t i = 0; i < bytes.size; i++) {
        crc ^= (unsigned char)bytes.data[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    }
    return ~crc;
}

int64_t now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* Whether `fd` became ready within `patience` milliseconds and before `deadline`. */
bool await(int fd, short events, int64_t patience, int64_t deadline) {
    for (;;) {
        int64_t left = deadline - now_ms();
        if (left <= 0) return false;
        struct pollfd wanted = {.fd = fd, .events = events};
        int ready = poll(&wanted, 1, (int)(left < patience ? left : patience));
        if (ready >= 0 || errno != EINTR) return ready > 0;
    }
}

void print(int fd, Bytes bytes) {
    while (bytes.size) {
        ssize_t written = write(fd, bytes.data, bytes.size);
        if (written > 0)
            bytes = (Bytes){bytes.data + written, bytes.size - (size_t)written};
        else if (errno != EINTR && !(errno == EAGAIN && await(fd, POLLOUT, 1000, INT64_MAX)))
            return;
    }
}
