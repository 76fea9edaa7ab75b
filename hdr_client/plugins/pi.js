export default function (pi) {
  process.env.HDR_AGENT = "1" // The agent's shell inherits it.
  const contextByCall = new Map()
  let brief
  let stopWasBlocked = false

  function send(event, ctx, fields) {
    const session = ctx.sessionManager.getSessionId()
    process.env.HDR_AGENT = session // hdr finds the session's processes by it.
    const answer = ask(event, { session_id: session, cwd: ctx.cwd, ...fields })
    if (answer.notice && ctx.hasUI) ctx.ui.notify(answer.notice, "warning")
    else if (answer.notice) console.error(answer.notice)
    return answer
  }
  const call = (event) => ({ tool_name: event.toolName, tool_use_id: event.toolCallId, tool_input: event.input })
  const message = (content, display) => ({ customType: "hdr", content, display })

  pi.on("session_start", (event, ctx) => {
    const source = { startup: "startup", new: "clear" }[event.reason] ?? "resume"
    brief = send("SessionStart", ctx, { source }).context
  })

  pi.on("before_agent_start", () => {
    const unsaid = brief
    brief = undefined
    stopWasBlocked = false
    if (unsaid) return { message: message(unsaid, false) }
  })

  pi.on("session_compact", (_, ctx) => {
    const { context } = send("SessionStart", ctx, { source: "compact" })
    if (context) pi.sendMessage(message(context, false))
  })

  pi.on("tool_call", async (event, ctx) => {
    const { objection, isQuestion, context } = send("PreToolUse", ctx, { ...call(event), can_ask: ctx.hasUI })
    if (objection && !isQuestion) return { block: true, reason: joined(objection, context) }
    if (isQuestion && !(await ctx.ui.confirm("Allow this call?", objection))) {
      send("Interrupt", ctx, {}) // The call will have no result.
      return { block: true, reason: joined(objection, "The person said no.") }
    }
    if (context) contextByCall.set(event.toolCallId, context)
  })

  pi.on("tool_result", (event, ctx) => {
    const { objection, context } = send("PostToolUse", ctx, { ...call(event), failed: event.isError })
    const text = joined(contextByCall.get(event.toolCallId), objection, context)
    contextByCall.delete(event.toolCallId)
    if (text) return { content: [...event.content, { type: "text", text }] }
  })

  // At `agent_end` it is too late for a follow-up: `pi --print` exits without running it.
  pi.on("message_end", ({ message: last }, ctx) => {
    if (last.role !== "assistant") return
    if (last.stopReason === "aborted" || last.stopReason === "error") {
      send("Interrupt", ctx, {})
      return
    }
    if (last.content.some((part) => part.type === "toolCall")) return
    const { objection } = send("Stop", ctx, { stop_hook_active: stopWasBlocked })
    stopWasBlocked = Boolean(objection)
    if (objection) pi.sendMessage(message(objection, true), { deliverAs: "followUp", triggerTurn: true })
  })
}
