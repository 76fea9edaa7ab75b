/* One request out and one checked reply in. hdrd/daemon/protocol.py describes the format. */
#include "client.h"
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PROTOCOL = 1, HEARTBEAT = '.', ARRAY_OF_4 = 0x94, BIN32 = 0xC6, MAX_NAME = 64, MAX_ENVIRONMENT = 48 << 10 };

typedef struct {
    int fd;
    int64_t patience, deadline;
} Link;

static char *put(char *at, Bytes bytes) { return (char *)memcpy(at, bytes.data, bytes.size) + bytes.size; }

static char *put_tagged_size(char *at, int tag, size_t size) {
    *at++ = (char)tag;
    for (int shift = 24; shift >= 0; shift -= 8) *at++ = (char)(size >> shift);
    return at;
}

static char *put_name(char *at, const char *name) {
    size_t size = strlen(name) < MAX_NAME ? strlen(name) : MAX_NAME;
    return put(put_tagged_size(at, BIN32, size), (Bytes){name, size});
}

/* `name` ends in "=". */
static char *put_variable(char *at, const char *end, Bytes name, const char *value) {
    size_t size = strlen(value);
    if (size == 0 || size >= MAX_PATH || name.size + size >= (size_t)(end - at)) return at;
    return put(put(at, name), (Bytes){value, size + 1});
}

/* Besides HOME, the daemon is sent the variables that name a folder, such as that of a harness's settings. */
static char *put_environment(char *at) {
    char cwd[MAX_PATH], *end = at + MAX_ENVIRONMENT;
    at = put_variable(at, end, text("PWD="), getcwd(cwd, sizeof cwd) ? cwd : "");
    at = put_variable(at, end, text("HOME="), variable("HOME"));
    for (char **entry = environ; *entry; entry++) {
        const char *value = value_if_name_ends(*entry, "_HOME");
        if (value || (value = value_if_name_ends(*entry, "_DIR")))
            at = put_variable(at, end, (Bytes){*entry, (size_t)(value - *entry)}, value);
    }
    return at;
}

/* All of a request but the payload's own bytes. */
static Bytes encode_head(const Request *request) {
    static char head[MAX_ENVIRONMENT + 4 * MAX_NAME];
    char *body = head + 8, *at = body;
    *at++ = (char)ARRAY_OF_4;
    char *environment = put_name(put_name(at, request->build), request->harness) + 5;
    at = put_environment(environment);
    put_tagged_size(environment - 5, BIN32, (size_t)(at - environment));
    at = put_tagged_size(at, BIN32, request->payload.size);
    put_tagged_size(put(head, text("hdr")), PROTOCOL, (size_t)(at - body) + request->payload.size);
    return (Bytes){head, (size_t)(at - head)};
}

static bool can_go_on(const Link *link, short events) {
    return (errno == EAGAIN || errno == EINTR) && await(link->fd, events, link->patience, link->deadline);
}

static void send_both(const Link *link, Bytes head, Bytes payload) {
    struct iovec parts[] = {{(void *)head.data, head.size}, {(void *)payload.data, payload.size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    while (parts[0].iov_len + parts[1].iov_len) {
        ssize_t sent = sendmsg(link->fd, &message, MSG_NOSIGNAL);
        if (sent < 0 && !can_go_on(link, POLLOUT)) return;
        for (struct iovec *part = parts; sent > 0; part++) {
            size_t step = (size_t)sent < part->iov_len ? (size_t)sent : part->iov_len;
            *part = (struct iovec){(char *)part->iov_base + step, part->iov_len - step};
            sent -= (ssize_t)step;
        }
    }
}

static bool receive(const Link *link, char *into, size_t size) {
    for (size_t have = 0; have < size;) {
        ssize_t got = read(link->fd, into + have, size - have);
        if (got > 0)
            have += (size_t)got;
        else if (got == 0 || !can_go_on(link, POLLIN))
            return false;
    }
    return true;
}

static uint32_t number_at(const char *at) {
    uint32_t number = 0;
    for (int i = 0; i < 4; i++) number = number << 8 | (unsigned char)at[i];
    return number;
}

static Reply receive_reply(const Link *link) {
    static char body[MAX_REPLY];
    const Reply none = {NO_REPLY, {body, 0}};
    char header[12];
    do {
        if (now_ms() >= link->deadline || !receive(link, header, 1)) return none;
    } while (header[0] == HEARTBEAT);
    if (!receive(link, header + 1, sizeof header - 1) || !starts_with((Bytes){header, 3}, "hdr")) return none;

    Reply reply = {(Kind)header[3], {body, number_at(header + 4)}};
    bool known = reply.kind == ANSWER || reply.kind == REFUSED || reply.kind == UNABLE || reply.kind == OUTDATED;
    if (!known || reply.body.size > MAX_REPLY || !receive(link, body, reply.body.size)) return none;
    return crc32(0, reply.body) == number_at(header + 8) ? reply : none;
}

Reply exchange(int fd, const Request *request, int64_t patience, int64_t deadline) {
    if (fd < 0) return (Reply){NO_REPLY, text("")};
    const Link link = {fd, patience, deadline};
    /* A daemon may reply and hang up before it has read everything, so listen even if sending failed. */
    send_both(&link, encode_head(request), request->payload);
    Reply reply = receive_reply(&link);
    close(fd);
    return reply;
}
