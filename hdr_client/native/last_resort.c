/* What to tell the harness when no verdict can be had. */
#include "client.h"
#include <string.h>
#include <unistd.h>

static Bytes skip(Bytes bytes, size_t count) { return (Bytes){bytes.data + count, bytes.size - count}; }

static bool is_separator(char c) { return c == ':' || c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

/* Finds the raw text of the next string after `quoted_key`, at any depth: the payload may not be JSON. */
static bool next_value(Bytes *rest, const char *quoted_key, Bytes *value) {
    while (rest->size) {
        bool found = starts_with(*rest, quoted_key);
        *rest = skip(*rest, found ? strlen(quoted_key) : 1);
        while (found && rest->size && is_separator(*rest->data)) *rest = skip(*rest, 1);
        if (!found || !starts_with(*rest, "\"")) continue;
        *value = (Bytes){rest->data + 1, 0};
        while (value->size + 1 < rest->size && value->data[value->size] != '"') value->size++;
        if (value->size + 1 < rest->size) return true;
    }
    return false;
}

static bool holds(Bytes folder, const char *name) {
    char path[MAX_PATH];
    return join(path, folder, name) && access(path, F_OK) == 0;
}

/* They hold in every repository. */
static bool has_personal_rules(void) {
    Bytes config = text(variable("XDG_CONFIG_HOME"));
    if (starts_with(config, "/")) return holds(config, "/hdr/decisions/.");
    return holds(text(variable("HOME")), "/.config/hdr/decisions/.");
}

static bool is_under_hdr(Bytes path) {
    if (!starts_with(path, "/") || path.size >= MAX_PATH) return false;
    while (path.size) {
        if (holds(path, "/.hdr/.")) return true;
        if (holds(path, "/.git")) return has_personal_rules();
        while (path.data[--path.size] != '/') continue;
    }
    return false;
}

static bool names_path_under_hdr(Bytes payload, const char *quoted_key) {
    Bytes path;
    return next_value(&payload, quoted_key, &path) && is_under_hdr(path);
}

static bool is_governed(Bytes payload) {
    char cwd[MAX_PATH];
    for (char **entry = environ; *entry; entry++) {
        const char *project = value_if_name_ends(*entry, "_PROJECT_DIR");
        if (project && is_under_hdr(text(project))) return true;
    }
    return (getcwd(cwd, sizeof cwd) && is_under_hdr(text(cwd))) || names_path_under_hdr(payload, "\"cwd\"") ||
           names_path_under_hdr(payload, "\"file_path\"");
}

static bool asks_permission(Bytes event) {
    static const char *const ASKING[] = {
        "PreToolUse", "preToolUse", "BeforeTool", "PreSkillShellCommand", "ConfigChange", NULL,
    };
    const char *const *name = ASKING;
    while (*name && !starts_with(event, *name)) name++;
    return *name;
}

static bool contains(Bytes bytes, const char *part) {
    while (bytes.size && !starts_with(bytes, part)) bytes = skip(bytes, 1);
    return bytes.size;
}

/* A refused Stop would loop, so only events that ask for permission, or may be asking, are refused. */
static bool must_refuse(const char *event, Bytes payload, bool is_bare) {
    static const char *const KEYS[] = {"\"hook_event_name\"", "\"hookEventName\"", NULL};
    if (*event) return asks_permission(text(event));
    bool named = false;
    for (const char *const *key = KEYS; *key; key++)
        for (Bytes name, rest = payload; next_value(&rest, *key, &name); named = true)
            if (asks_permission(name)) return true;
    if (named) return false;
    if (contains(payload, "\"tool_name\"") || contains(payload, "\"toolName\"")) return true;
    /* Any program may run a bare hdr-hook, and hdr cannot tell what its Stop looks like. */
    return !is_bare && !contains(payload, "\"stop");
}

int last_resort(const char *event, Bytes payload, Bytes reason, bool is_bare) {
    print(STDERR_FILENO, text("hdr could not check this event: "));
    print(STDERR_FILENO, reason);
    print(STDERR_FILENO, text("\n"));
    if (!is_governed(payload)) {
        print(STDOUT_FILENO, text("{}"));
        return 0;
    }
    if (!must_refuse(event, payload, is_bare)) {
        print(STDOUT_FILENO, text("{\"systemMessage\":\"hdr could not check this repository's decisions. "
                                  "Run `hdr doctor`, then `hdr check`.\"}"));
        return 0;
    }
    print(STDERR_FILENO, text("It is denied, because this repository has decisions to keep. "
                              "If it happens again, ask the person to run `hdr doctor`.\n"));
    return 2;
}
