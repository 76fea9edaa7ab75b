/* hdr-hook [HARNESS [EVENT]]: ask the daemon; else start it; else run the engine once; else fail closed. */
#include "client.h"
#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* Milliseconds. The deadlines count from the start; a harness takes 30 s of silence for consent. */
enum { PATIENCE = 2000, INPUT_DEADLINE = 5000, START_DEADLINE = 16000, DEADLINE = 24000 };

/* hdrd finds its installation's stamp by searching this program's file. */
static const volatile char STAMP[] = "hdr-build:" HDR_BUILD;

/* Ends in a brace, or in a brace and a line break. */
static bool looks_whole(Bytes payload) {
    for (int i = 0; i < 2 && payload.size && (unsigned char)payload.data[payload.size - 1] <= ' '; i++) payload.size--;
    return payload.size && payload.data[payload.size - 1] == '}';
}

static size_t read_some(char *into, size_t room, int64_t patience, int64_t deadline) {
    while (await(STDIN_FILENO, POLLIN, patience, deadline)) {
        ssize_t got = read(STDIN_FILENO, into, room);
        if (got >= 0) return (size_t)got;
        if (errno != EAGAIN && errno != EINTR) break;
    }
    return 0;
}

/* Reads to the end of the input, or until a writer that keeps it open has fallen silent. */
static Bytes read_payload(int64_t deadline) {
    enum { SPARE = 1 << 16 };
    static char buffer[MAX_PAYLOAD + SPARE];
    Bytes payload = {buffer, 0};
    for (size_t got = 1; got && payload.size <= MAX_PAYLOAD; payload.size += got) {
        int64_t patience = looks_whole(payload) ? PATIENCE : INPUT_DEADLINE;
        got = read_some(buffer + payload.size, sizeof buffer - payload.size, patience, deadline);
    }
    /* A harness that cannot finish writing may count the hook as crashed, and let the call run. */
    if (payload.size > MAX_PAYLOAD)
        for (int64_t limit = now_ms() + PATIENCE; read_some(buffer + MAX_PAYLOAD, SPARE, PATIENCE, limit);) continue;
    return payload;
}

/* `hdrd --on-demand` closes its input once a sound daemon is listening, or when it gives up. */
static void start_daemon(int64_t deadline) {
    int channel = spawn_hdrd("--on-demand");
    if (channel < 0) return;
    await(channel, POLLIN, START_DEADLINE, deadline);
    close(channel);
}

static Reply ask(const Request *request, int64_t start) {
    int64_t deadline = start + DEADLINE;
    Reply reply = exchange(connect_to_daemon(), request, PATIENCE, deadline);
    if ((reply.kind == NO_REPLY || reply.kind == OUTDATED) && now_ms() < start + START_DEADLINE) {
        start_daemon(start + START_DEADLINE);
        reply = exchange(connect_to_daemon(), request, PATIENCE, deadline);
    }
    if (reply.kind == ANSWER || reply.kind == REFUSED) return reply;
    if (now_ms() >= deadline) return (Reply){NO_REPLY, text("hdrd is still busy, perhaps with a first scan; try again")};
    return exchange(spawn_hdrd("--once"), request, DEADLINE, deadline);
}

static int usage(void) {
    print(STDERR_FILENO, text("usage: hdr-hook HARNESS [EVENT] < payload\n"));
    return 2;
}

static bool input_is_terminal(void) {
    struct stat status;
    return stat("/dev/stdin", &status) == 0 && S_ISCHR(status.st_mode);
}

int main(int argc, char **argv) {
    /* Several programs run the hooks in Claude Code's settings, but drop their `args`. */
    bool is_bare = argc < 2;
    if (is_bare ? input_is_terminal() : argv[1][0] == '-' || !argv[1][0]) return usage();
    int64_t start = now_ms();
    const char *event = argc > 2 ? argv[2] : "";
    const char *build = (const char *)STAMP + sizeof "hdr-build:" - 1;
    Request request = {build, is_bare ? "claude" : argv[1], read_payload(start + INPUT_DEADLINE)};
    if (is_bare && !request.payload.size) return usage();
    if (request.payload.size > MAX_PAYLOAD)
        return last_resort(event, request.payload, text("it is larger than the limit of 64 MiB"), is_bare);

    Reply reply = ask(&request, start);
    if (reply.kind != ANSWER)
        return last_resort(event, request.payload, reply.body.size ? reply.body : text("hdrd gave no answer"), is_bare);
    print(STDOUT_FILENO, reply.body);
    return 0;
}
