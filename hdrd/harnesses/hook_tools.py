"""The tools of the harnesses that run hooks as commands.

One table serves them, because they borrow each other's names, and because a bare `hdr hook` may be
registered with any of them.
"""

from hdrd.harnesses import tools

_HARMLESS = """
    Agent Task SendMessage Skill ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode WebFetch WebSearch
    TodoRead TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell
    Glob LS LSP ListMcpResourcesTool CronList StructuredOutput
    Sleep ScheduleWakeup ReadNotifications ReadMcpResourceDirTool PushNotification SubagentHandback
    update_plan request_user_input tool_search web_search list_dir
    list_mcp_resources list_mcp_resource_templates
"""
_AGENTS = """
    spawn_agent send_input send_message followup_task resume_agent wait_agent wait interrupt_agent
    close_agent list_agents
"""
# Codex joins a tool's name to that of its namespace, with nothing between them.
_NAMESPACES = {"collaboration": _AGENTS, "multi_agent_v1": _AGENTS, "clock": "sleep curr_time"}
TOOLS: tools.Tools = {
    **{
        prefix + name: tools.harmless
        for namespace, names in _NAMESPACES.items()
        for prefix in ("", namespace)
        for name in names.split()
    },
    **dict.fromkeys(_HARMLESS.split(), tools.harmless),
    **dict.fromkeys(("Read", "NotebookRead", "read_file", "view_image"), tools.read),
    **dict.fromkeys(("Grep", "grep_files"), tools.search),
    **dict.fromkeys(("ReadMcpResourceTool", "read_mcp_resource"), tools.resource),
    **dict.fromkeys(("Bash", "exec_command", "shell", "shell_command", "local_shell"), tools.shell),
    "write_stdin": tools.typing,
    "Monitor": tools.background_shell,
    "Write": tools.write,
    "Edit": tools.edit,
    "MultiEdit": tools.edit,
    "NotebookEdit": tools.notebook_edit,
    "apply_patch": tools.patch,
}
