export const HdrPlugin = async ({ client, directory }) => {
  const parents = new Map() // A subagent's session, to the one that the person started.
  const sessions = new Map()
  const runningCalls = new Map()

  function send(event, id, fields) {
    const who = parents.has(id) ? { session_id: parents.get(id), agent_id: id } : { session_id: id }
    const answer = ask(event, { ...who, cwd: directory, ...fields })
    if (answer.notice) client.tui.showToast({ body: { message: answer.notice, variant: "warning" } }).catch(() => {})
    return answer
  }

  // opencode has no event for a resumed session, so a session starts when it is first heard of.
  function session(id) {
    if (!sessions.has(id)) {
      const brief = parents.has(id) ? session(parents.get(id)).brief : send("SessionStart", id, { source: "startup" }).context
      sessions.set(id, { brief })
    }
    return sessions.get(id)
  }

  function finishCall(event, id, callID, failed) {
    const { call, context } = runningCalls.get(callID)
    runningCalls.delete(callID)
    const answer = send(event, id, { ...call, failed })
    return joined(context, answer.objection, answer.context)
  }

  async function stop(id) {
    const state = session(id)
    const { objection } = send("Stop", id, { stop_hook_active: Boolean(state.stopWasBlocked) })
    state.stopWasBlocked = Boolean(objection)
    state.afterFailure = undefined
    if (objection) {
      await client.session.prompt({ path: { id }, body: { ...state.speaker, parts: [{ type: "text", text: objection }] } })
    }
  }

  return {
    "shell.env": async ({ sessionID, callID }, { env }) => {
      // hdr finds the session's processes by it. Without a call, this is the person's own terminal.
      if (callID) env.HDR_AGENT = parents.get(sessionID) ?? sessionID ?? "1"
    },

    "chat.message": async ({ sessionID }, { message }) => {
      session(sessionID).speaker = { agent: message.agent, model: message.model }
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const { brief, afterFailure } = sessionID ? session(sessionID) : {}
      if (brief || afterFailure) system.push(joined(brief, afterFailure))
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool_name: tool, tool_use_id: callID, tool_input: args }
      const { objection, context } = send("PreToolUse", sessionID, call)
      if (objection) throw new Error(joined(objection, context))
      runningCalls.set(callID, { call, context })
    },

    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const failed = result?.metadata?.exit === undefined ? undefined : result.metadata.exit !== 0
      const text = runningCalls.has(callID) && finishCall("PostToolUse", sessionID, callID, failed)
      if (!text || !result) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text }) // An MCP tool's result.
      else result.output = joined(result.output, text)
    },

    event: async ({ event: { type, properties } }) => {
      const { info, part, sessionID } = properties ?? {}
      if (type === "session.created" && info.parentID) {
        parents.set(info.id, parents.get(info.parentID) ?? info.parentID)
      } else if (type === "session.error" && properties.error?.name === "MessageAbortedError") {
        if (sessionID && !parents.has(sessionID)) send("Interrupt", sessionID, {})
      } else if (type === "session.compacted" && !parents.has(sessionID)) {
        session(sessionID).brief = send("SessionStart", sessionID, { source: "compact" }).context
      } else if (type === "message.part.updated" && part.state?.status === "error" && runningCalls.has(part.callID)) {
        // A call that throws gets no `tool.execute.after`, and its result cannot be added to.
        const state = session(part.sessionID)
        state.afterFailure = joined(state.afterFailure, finishCall("PostToolUseFailure", part.sessionID, part.callID))
      } else if (type === "message.part.updated" && part.type === "step-finish" && part.reason === "stop") {
        if (!parents.has(part.sessionID)) await stop(part.sessionID)
      }
    },
  }
}
