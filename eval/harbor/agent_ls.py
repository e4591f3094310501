"""Runs agent-ls as an agent of Harbor, the harness of Terminal-Bench. docs/evaluation.md has the commands."""

import json
import shlex
from pathlib import Path

from harbor.agents.agent_auth_resolution import ModelConnectionSpec
from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, with_prompt_template
from harbor.agents.options import InstalledAgentOptions
from harbor.models.trajectories import Trajectory
from pydantic import Field, FilePath

BINARY = "/installed-agent/agent-ls"
SETTINGS = "/installed-agent/config.toml"
EVENTS = "events.jsonl"


class Options(InstalledAgentOptions):
    binary: FilePath = Field(description="agent-ls, built for Linux and the containers' processor.")
    config: FilePath | None = Field(default=None, description="A config.toml for agent-ls.")


class AgentLS(BaseInstalledAgent):
    capabilities = AgentCapabilities(atif=True, native_config=True, mcp_servers=True)
    options_model = Options
    # Harbor passes on the provider's key and address in their usual variables, which agent-ls reads.
    MODEL_CONNECTION = ModelConnectionSpec()

    @staticmethod
    def name() -> str:
        return "agent-ls"

    def get_version_command(self) -> str:
        return f"{BINARY} version"

    def parse_version(self, stdout: str) -> str:
        return stdout.split()[-1]

    async def install(self, environment) -> None:
        await environment.upload_file(self.options.binary, BINARY)
        await self.exec_as_root(environment, f"chmod 755 {BINARY}")
        await self.ensure_system_dependencies(environment, ("bash",))
        # Small images have no root certificates, without which no hosted model can be reached.
        found = await environment.exec("test -s /etc/ssl/certs/ca-certificates.crt || test -s /etc/pki/tls/certs/ca-bundle.crt")
        if found.return_code != 0:
            await self.ensure_system_dependencies(environment, ("ca_certificates",))

    async def configure(self, environment) -> None:
        settings = self.options.config.read_text() if self.options.config else ""
        settings += "".join(mcp_table(server) for server in self.mcp_servers)
        await self._upload_config_text(environment, content=settings, remote_path=SETTINGS, filename="config.toml")
        # Setting XDG_CONFIG_HOME instead would also move the settings of every program that the agent runs.
        folder = '"${XDG_CONFIG_HOME:-$HOME/.config}/agent-ls"'
        await self.exec_as_agent(environment, f"mkdir -p {folder} && cp {SETTINGS} {folder}")

    @with_prompt_template
    async def run(self, instruction: str, environment, context) -> None:
        if not self.model_name:
            raise ValueError("Name the model, as in: harbor run -m anthropic/MODEL")
        command = shlex.join([BINARY, "run", "--unconfined", "--json", "--model", self.model_name, "--", instruction])
        events, stderr = (shlex.quote(str(self.environment_logs_dir / name)) for name in (EVENTS, "stderr.txt"))
        # The output goes to files, so that Harbor waits for no job that the agent leaves running.
        await self.exec_as_agent(
            environment,
            f"{command} </dev/null >{events} 2>{stderr} || {{ cat {stderr} >&2; exit 1; }}",
            env=dict(self.model_connection.env),
        )

    def populate_context_post_run(self, context) -> None:
        steps, total = read_turn(self.logs_dir / EVENTS)
        if not steps:
            return
        context.n_input_tokens, context.n_cache_tokens = total.get("prompt_tokens"), total.get("cached_tokens")
        context.n_output_tokens, context.cost_usd = total.get("completion_tokens"), total.get("cost_usd")
        trajectory = Trajectory(
            agent={"name": self.name(), "version": self.version() or "unknown", "model_name": self.model_name},
            steps=[{"step_id": number, **step} for number, step in enumerate(steps, 1)],
            final_metrics={"total_steps": len(steps), **{"total_" + name: value for name, value in total.items()}},
        )
        (self.logs_dir / "trajectory.json").write_text(json.dumps(trajectory.to_json_dict(), indent=2))


def mcp_table(server) -> str:
    """Write a task's MCP server as a table of the settings. TOML reads JSON's strings and lists as they are."""

    def quote(value) -> str:
        return json.dumps(value, ensure_ascii=False)

    table = f"\n[mcp.{quote(server.name)}]\n"
    if server.transport == "stdio":
        return table + f"command = {quote([server.command, *server.args])}\n"
    headers = "".join(f"headers.{quote(name)} = {quote(value)}\n" for name, value in server.headers.items())
    return table + f"url = {quote(server.url)}\n" + headers


def read_events(path: Path):
    """Yield the events of run --json. A run that Harbor killed may have left half a line, or no file."""
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            yield json.loads(line)
        except ValueError:
            continue


def read_turn(path: Path) -> tuple[list[dict], dict]:
    """Return a turn's steps and its total metrics, in the terms of Harbor's trajectory format, ATIF."""
    steps, total = [], {}
    # A reply streams in, and its usage event ends it. Its calls and their results come after that.
    streamed = {"text": "", "reasoning": ""}
    for event in read_events(path):
        match event["type"]:
            case "start":
                steps.append({"source": "user", "message": event.get("message", "")})
            case "text" | "reasoning":
                streamed[event["type"]] += event.get("text", "")
            case "reset":
                streamed = dict.fromkeys(streamed, "")
            case "usage":
                before, total = total, metrics_of(event["usage"])
                metrics = {name: value - before.get(name, 0) for name, value in total.items()}
                steps.append(agent_step(streamed) | {"metrics": metrics})
                streamed = dict.fromkeys(streamed, "")
            case "toolCall":
                arguments = event.get("arguments", {})
                call = {"tool_call_id": event["callId"], "function_name": event.get("tool", "")}
                call["arguments"] = arguments if isinstance(arguments, dict) else {"unparsed": arguments}
                steps[-1].setdefault("tool_calls", []).append(call)
            case "toolResult":
                result = {"source_call_id": event["callId"], "content": event["result"]["content"] or event["result"]["message"]}
                steps[-1].setdefault("observation", {"results": []})["results"].append(result)
    if any(streamed.values()):
        steps.append(agent_step(streamed))
    return steps, total


def agent_step(streamed: dict) -> dict:
    return {"source": "agent", "message": streamed["text"], "reasoning_content": streamed["reasoning"] or None}


def metrics_of(usage: dict) -> dict:
    """Rename a usage event's totals. What is unknown is left out: the cost, or all if the server counts no tokens."""
    names = {"inputTokens": "prompt_tokens", "cachedTokens": "cached_tokens", "outputTokens": "completion_tokens", "cost": "cost_usd"}
    return {new: usage[old] for old, new in names.items() if old in usage and usage["inputTokens"]}
