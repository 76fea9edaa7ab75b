"""The tools of Claude Code and Codex. One table serves both, since Codex borrows Claude Code's names."""

from hdrd.harnesses import tools

_CLAUDE_HARMLESS = """
    Agent Task SendMessage Skill ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode WebFetch WebSearch
    TodoRead TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell
    Glob LS LSP ListMcpResourcesTool ReadMcpResourceTool CronList StructuredOutput
"""
_CODEX_HARMLESS = """
    spawn_agent send_input send_message resume_agent wait_agent close_agent list_agents update_plan
    request_user_input tool_search web_search list_dir
    list_mcp_resources list_mcp_resource_templates read_mcp_resource
"""
TOOLS: tools.Tools = {
    **dict.fromkeys((_CLAUDE_HARMLESS + _CODEX_HARMLESS).split(), tools.harmless),
    **dict.fromkeys(("Read", "NotebookRead", "Grep", "read_file", "grep_files", "view_image"), tools.read),
    **dict.fromkeys(("Bash", "exec_command", "shell", "shell_command", "local_shell"), tools.shell),
    "Monitor": tools.background_shell,
    "Write": tools.write,
    "Edit": tools.edit,
    "MultiEdit": tools.edit,
    "NotebookEdit": tools.notebook_edit,
    "apply_patch": tools.patch,
}
