import { spawnSync } from "node:child_process"
import { readFileSync } from "node:fs"

// Sends one event to hdr. The answer has `objection` and `context` for the agent, and `notice` for the person.
// With `isQuestion`, the person may overrule the objection.
// The call blocks, so that the harness cannot move on before the verdict.
function ask(event, payload) {
  const run = spawnSync("hdr-hook", [HARNESS, event], {
    input: JSON.stringify({ hook_event_name: event, hdr_agent: payload.session_id, ...payload }),
    encoding: "utf8",
    timeout: 30_000,
    killSignal: "SIGKILL",
  })
  if (run.error?.code === "ENOENT") return unanswered(event, missingNotice())
  try {
    if (run.status !== 0) throw new Error(run.stderr?.trim() || run.error?.message || `exit ${run.signal ?? run.status}`)
    const { hookSpecificOutput: specific = {}, reason, systemMessage } = JSON.parse(run.stdout)
    return {
      objection: specific.permissionDecisionReason ?? reason,
      isQuestion: specific.permissionDecision === "ask",
      context: specific.additionalContext,
      notice: systemMessage,
    }
  } catch (error) {
    return unanswered(event, `hdr gave no verdict: ${error.message}\nRun \`hdr doctor\` for the repair.`)
  }
}

// With the source that the repository pins, if it has one.
function missingNotice() {
  for (let folder = process.cwd(); folder; folder = folder.slice(0, Math.max(folder.lastIndexOf("/"), 0))) {
    try {
      const lines = readFileSync(`${folder}/.hdr/source`, "utf8").split("\n").map((line) => line.trim())
      const source = lines.find((line) => new RegExp("^[a-z][-A-Za-z0-9+._:/@%=#~]*$").test(line))
      if (source) return MISSING_NOTICE.replace("uv tool install PATH_OR_GIT_URL", "`uv tool install " + source + "`")
    } catch {
      continue
    }
  }
  return MISSING_NOTICE
}

// Only a tool call fails closed: refusing every stop would loop the agent.
function unanswered(event, why) {
  if (event === "SessionStart") return { context: why, notice: why }
  if (OPTIONAL) return {}
  return event === "PreToolUse" ? { objection: why } : { notice: why }
}

function joined(...texts) {
  return texts.filter(Boolean).join("\n\n")
}
