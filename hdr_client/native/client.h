/* hdr-hook moves one event to the daemon and one reply back. hook.py is its twin: change both. */
#pragma once
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_PAYLOAD = 64 << 20, MAX_REPLY = 1 << 20, MAX_PATH = 4096 };

typedef struct {
    const char *data;
    size_t size;
} Bytes;

typedef struct {
    const char *build, *harness;
    Bytes payload;
} Request;

/* All but NO_REPLY are the kinds of reply on the wire; hdrd/daemon/protocol.py describes them. */
typedef enum { NO_REPLY, ANSWER = 'A', REFUSED = 'R', UNABLE = 'U', OUTDATED = 'O' } Kind;

typedef struct {
    Kind kind;
    Bytes body;
} Reply;

extern char **environ;

/* base.c */
Bytes text(const char *string);
bool starts_with(Bytes bytes, const char *prefix);
const char *variable(const char *name);
const char *value_if_name_ends(const char *entry, const char *ending);
bool join(char path[MAX_PATH], Bytes folder, const char *rest);
uint32_t crc32(uint32_t crc, Bytes bytes);
int64_t now_ms(void);
bool await(int fd, short events, int64_t patience, int64_t deadline);
void print(int fd, Bytes bytes);

/* daemon.c: each returns a descriptor, or -1. */
int connect_to_daemon(void);
int spawn_hdrd(const char *mode);

/* wire.c: closes `fd`. */
Reply exchange(int fd, const Request *request, int64_t patience, int64_t deadline);

/* last_resort.c: returns the exit code. */
int last_resort(const char *event, Bytes payload, Bytes reason, bool is_bare);
