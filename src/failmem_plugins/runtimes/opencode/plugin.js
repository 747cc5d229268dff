// Written by `failmem install opencode`, which replaces any change. It serves OpenCode 1 and 2.
// It only translates: each event goes to failmem's hook, and the answer goes to the model.
import { spawn } from "node:child_process"
import { readFileSync } from "node:fs"

const TIMEOUT_MS = 5000
// A name with an underscore is that of an MCP tool, or `apply_patch`.
const WATCHED = /^(bash|shell|read|edit|multiedit|write|patch|execute)$|_/

// Resolves to the hook's answer, or to {} if the hook is not installed, or is broken or slow.
function hook(payload) {
  return new Promise((resolve) => {
    const { hooks } = JSON.parse(readFileSync(new URL("failmem.json", import.meta.url), "utf8"))
    const [{ command }] = payload.event === "before" ? hooks.guard : hooks.events
    // Detached, it can end a session even while OpenCode shuts down.
    const detached = process.platform !== "win32"
    const stdio = ["pipe", "pipe", "ignore"]
    const child = spawn(command, { shell: true, detached, stdio, windowsHide: true })
    const stop = harmless(() => process.kill(detached ? -child.pid : child.pid, "SIGKILL"))
    const timer = setTimeout(() => (resolve("{}"), stop()), TIMEOUT_MS)
    let printed = ""
    child.stdout.on("data", (chunk) => (printed += chunk))
    for (const ending of ["close", "error"]) {
      child.on(ending, () => (resolve(printed), clearTimeout(timer)))
    }
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
    .then(JSON.parse)
    .then(Object, () => ({}))
}

// An error in a hook would replace a command's result, or end the run.
const harmless = (work) => async (...given) => {
  try {
    return await work(...given)
  } catch {}
}

// What both versions do. `parentOf` gives the id of a subagent's parent session.
function memory(directory, parentOf, notify) {
  const roots = new Map()
  const briefings = new Map()
  const unfinished = new Set()
  const endings = new Set()
  const unattended = process.argv[2] === "run"

  async function rootOf(id) {
    if (!roots.has(id)) {
      const parent = await harmless(parentOf)(id)
      roots.set(id, parent ? await rootOf(parent) : id)
    }
    return roots.get(id)
  }

  async function send(event, id, fields) {
    const session = await rootOf(id)
    if (event !== "end") unfinished.add(session)
    const agent = session === id ? undefined : id
    const answer = await hook({ event, session, agent, directory, unattended, ...fields })
    if (answer.notice) harmless(notify)(answer.notice)
    return answer
  }

  function briefing(id) {
    if (!briefings.has(id)) briefings.set(id, send("start", id).then((answer) => answer.context))
    return briefings.get(id)
  }

  function end(id) {
    if (!unfinished.delete(id)) return
    const ending = send("end", id).finally(() => endings.delete(ending))
    endings.add(ending)
  }

  return {
    briefing,
    end,
    compacting: (id) => void briefings.delete(id),
    async prompt(id, prompt) {
      await briefing(id)
      return (await send("prompt", id, { prompt })).context
    },
    // This alone may throw, since that is how a command is denied.
    async before(id, tool, call, input) {
      if (tool !== "bash" && tool !== "shell") return
      const answer = await harmless(send)("before", id, { tool, call, state: { input } })
      if (answer?.deny) throw new Error(answer.deny)
    },
    async after(id, tool, call, state) {
      if (WATCHED.test(tool)) return (await send("after", id, { tool, call, state })).context
    },
    async close() {
      for (const id of [...unfinished]) end(id)
      await Promise.all(endings)
    },
  }
}

const part = (text) => ({ type: "text", text })

// OpenCode 1
async function server({ client, directory }) {
  // It loads both a project's copy of this file and the user's. Only the first counts.
  const copies = (globalThis[Symbol.for("failmem")] ??= new Map())
  if (!copies.has(directory)) copies.set(directory, import.meta.url)
  if (copies.get(directory) !== import.meta.url) return {}

  const mind = memory(
    directory,
    async (id) => (await client.session.get({ path: { id } })).data.parentID,
    (message) => client.tui.showToast({ body: { message, variant: "info" } }),
  )
  const adviceOnErrors = new Map()
  return {
    "chat.message": harmless(async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((each) => each.type === "text" && !each.synthetic)
      const advice = typed.length && (await mind.prompt(sessionID, typed.map((each) => each.text).join("\n")))
      if (!advice) return
      const ids = { id: `${typed.at(-1).id}f`, messageID: message.id, sessionID }
      parts.push({ ...part(advice), ...ids, synthetic: true })
    }),
    "experimental.chat.system.transform": harmless(async ({ sessionID }, { system }) => {
      const briefing = sessionID && (await mind.briefing(sessionID))
      // Some models take only one system message.
      if (briefing) system.push([system.pop(), briefing].filter(Boolean).join("\n\n"))
    }),
    "experimental.session.compacting": harmless(({ sessionID }) => mind.compacting(sessionID)),
    "tool.execute.before": (input, output) => mind.before(input?.sessionID, input?.tool, input?.callID, output?.args),
    "tool.execute.after": harmless(async ({ sessionID, tool, callID, args }, result) => {
      const state = { input: args, output: result.output, metadata: result.metadata }
      const advice = await mind.after(sessionID, tool, callID, state)
      if (advice && result.content) result.content.push(part(advice))
      else if (advice) result.output += `\n\n${advice}`
    }),
    // A tool that fails has no `tool.execute.after`, so it is found in the next request.
    "experimental.chat.messages.transform": harmless(async (_, { messages }) => {
      for (const message of messages) {
        for (const { id, sessionID, tool, callID, state } of message.parts) {
          if (state?.status !== "error") continue
          if (message === messages.at(-1) && !adviceOnErrors.has(id)) {
            adviceOnErrors.set(id, await mind.after(sessionID, tool, callID, state))
          }
          const advice = adviceOnErrors.get(id)
          if (advice && !state.error.endsWith(advice)) state.error += `\n\n${advice}`
        }
      }
    }),
    event: harmless(({ event }) => {
      if (event.type === "session.idle") mind.end(event.properties.sessionID)
    }),
    dispose: harmless(mind.close),
  }
}

// OpenCode 2
async function setup({ event, location, session, tool }) {
  if (!tool?.hook) return // OpenCode 1 calls this too
  const parentOf = async (sessionID) => (await session.get({ sessionID })).parentID
  const mind = memory(location.directory, parentOf, () => {})
  // The calls of `execute` that are running. Each reports the tools that its code has called.
  const scripts = new Set()

  await session.hook("prompt", harmless(async ({ sessionID, prompt }) => {
    const advice = await mind.prompt(sessionID, prompt.text)
    if (advice) prompt.text += `\n\n${advice}`
  }))
  await session.hook("context", harmless(async ({ sessionID, system }) => {
    const briefing = await mind.briefing(sessionID)
    if (briefing) system.push(part(briefing))
  }))
  await session.hook("compaction", harmless(({ sessionID }) => mind.compacting(sessionID)))
  await tool.hook("execute.before", (call) => {
    if (call?.tool === "execute") scripts.add(call.id)
    return mind.before(call?.sessionID, call?.tool, call?.id, call?.input)
  })
  await tool.hook("execute.after", harmless(async (call) => {
    if (call.tool === "execute") scripts.delete(call.id)
    else if (scripts.has(call.id)) return
    const { input, result, error } = call
    const content = typeof result?.content === "string" ? [part(result.content)] : result?.content
    const state = { input, content, metadata: result?.metadata, error: error?.message }
    const advice = await mind.after(call.sessionID, call.tool, call.id, state)
    if (advice && error) error.message += `\n\n${advice}`
    else if (advice) call.result = { ...result, content: [...(content ?? []), part(advice)] }
  }))

  const listening = new AbortController()
  harmless(async () => {
    for await (const { type, data } of event.subscribe({ signal: listening.signal })) {
      if (/^session\.execution\.(?!started)/.test(type)) mind.end(data.sessionID)
    }
  })()
  return harmless(() => (listening.abort(), mind.close()))
}

export default { id: "failmem", server, setup: harmless(setup) }
