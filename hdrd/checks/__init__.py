"""One module per check kind: pure functions of a rule and a view of the files."""

from hdrd.checks import (
    agent_read_only,
    append_only,
    command_denied,
    file_sha256,
    hdr_hooks,
    json_equals,
    path_absent,
    path_exists,
    text_absent,
    tool_denied,
    value_equals,
)
from hdrd.checks.base import CallKind, CheckKind, FileKind
from hdrd.decisions import model

FILE_KINDS: dict[type, FileKind] = {
    model.AgentReadOnly: agent_read_only,
    model.AppendOnly: append_only,
    model.ClaudeHook: hdr_hooks,
    model.FileSha256: file_sha256,
    model.HdrHooks: hdr_hooks,
    model.JsonEquals: json_equals,
    model.PathAbsent: path_absent,
    model.PathExists: path_exists,
    model.TextAbsent: text_absent,
    model.ValueEquals: value_equals,
}
CALL_KINDS: dict[type, CallKind] = {model.CommandDenied: command_denied, model.ToolDenied: tool_denied}
_KINDS: dict[type, CheckKind] = {**FILE_KINDS, **CALL_KINDS}


def kind_of(check: model.Check) -> CheckKind:
    return _KINDS[type(check)]
