// Written by `ledger setup openclaw`. It passes each prompt and tool call to git-ledger's hook.
// One installed copy serves every wired workspace, each as the seat that is wired there.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

// OpenClaw may load a plugin more than once in one process.
const { workspaces, parents, held } = (globalThis[Symbol.for("git-ledger")] ??= {
  workspaces: new Map(), // A tool call names its agent, but not that agent's workspace.
  parents: new Map(), // The session that last spawned a subagent, by agent, and each subagent's.
  held: new Map(), // Words that wait for a session's next tool result.
});

// A hook that fails must not trap the agent, so a failure is only told.
function run(word, cwd, event) {
  const [program, ...words] = JSON.parse(readFileSync(new URL("hook.json", import.meta.url))).command;
  return new Promise((resolve) => {
    words.push("guard", word, "--host", "openclaw");
    const child = execFile(program, words, { cwd, timeout: 12000 }, (error, output) => {
      try {
        if (error) throw error;
        resolve(JSON.parse(output || "{}"));
      } catch (cause) {
        const warning = `The gate did not check this call: ${cause.message}`;
        resolve({ context: warning, warning });
      }
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ ...event, cwd }));
  });
}

export default {
  id: "git-ledger",
  name: "git-ledger",
  register(api) {
    function wiredWorkspace({ agentId }) {
      const folder =
        workspaces.get(agentId) ?? api.runtime.agent.resolveAgentWorkspaceDir(api.config, agentId);
      return folder && existsSync(join(folder, ".openclaw", "ledger")) ? folder : undefined;
    }

    async function ask(word, name, context, event) {
      const folder = wiredWorkspace(context);
      if (!folder) return {};
      const parent = parents.get(context.sessionId);
      const session = { session_id: parent ?? context.sessionId, agent_id: parent && context.sessionId };
      const answer = await run(word, folder, { hook_event_name: name, ...session, ...event });
      if (answer.warning) {
        api.logger.warn(`git-ledger: ${answer.warning}`);
        answer.context += "\nPass that warning on to the user.";
      }
      return answer;
    }

    api.on("before_prompt_build", async (event, context) => {
      workspaces.set(context.agentId, context.workspaceDir);
      const isSubagent = (context.sessionKey ?? "").includes(":subagent:");
      if (isSubagent && !parents.has(context.sessionId)) {
        parents.set(context.sessionId, parents.get(`agent:${context.agentId}`));
      }
      const extra = { is_first_turn: !isSubagent && event.messages?.length === 0 };
      const answer = await ask("brief", "pre_llm_call", context, { extra });
      return answer.context ? { prependContext: answer.context } : undefined;
    });

    api.on("resolve_exec_env", (_event, context) =>
      context.sessionId && wiredWorkspace(context) ? { LEDGER_SESSION: context.sessionId } : {},
    );

    api.on("before_tool_call", async (event, context) => {
      // Code Mode's outer `exec` only carries JavaScript. Each call in it comes here by itself.
      if (event.toolKind === "code_mode_exec") return undefined;
      if (event.toolName === "sessions_spawn") parents.set(`agent:${context.agentId}`, context.sessionId);
      const call = { tool_name: event.toolName, tool_input: event.params ?? {} };
      const answer = await ask("agent", "pre_tool_call", context, call);
      // Code Mode drops the reason when it blocks an MCP tool, so that goes with the result too.
      const words = answer.context ?? (event.toolName.includes("__") && answer.message);
      if (words) held.set(context.sessionId, [...(held.get(context.sessionId) ?? []), words]);
      return answer.action === "block" ? { block: true, blockReason: answer.message } : undefined;
    });

    api.registerAgentToolResultMiddleware(
      ({ result }, { sessionId }) => {
        const words = (held.get(sessionId) ?? []).map((text) => ({ type: "text", text }));
        held.delete(sessionId);
        return words.length ? { result: { ...result, content: [...result.content, ...words] } } : undefined;
      },
      { runtimes: ["openclaw", "codex"] },
    );

    api.on("before_agent_finalize", async (event, context) => {
      const stop = { stop_hook_active: Boolean(event.stopHookActive) };
      const { action, message } = await ask("agent", "pre_verify", context, stop);
      const retry = { instruction: message, idempotencyKey: "git-ledger", maxAttempts: 1 };
      return action === "block" ? { action: "revise", reason: "The ledger has news.", retry } : undefined;
    });
  },
};
