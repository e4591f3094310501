"""A Harbor environment for trying the adapter without Docker.

It ignores a task's image, and offers this machine's /usr and /etc, read-only, in an otherwise empty tree. It shares
the machine's network. So it serves small tasks with a trusted model, and cannot run Terminal-Bench.
"""

import asyncio
import json
import shutil
import tempfile
from pathlib import Path
from subprocess import DEVNULL, PIPE

from harbor.environments.base import BaseEnvironment, ExecResult


class Bubblewrap(BaseEnvironment):
    @staticmethod
    def type() -> str:
        return "bubblewrap"

    def _validate_definition(self) -> None:
        if not (shutil.which("bwrap") and shutil.which("nsenter")):
            raise RuntimeError("This environment needs bwrap and nsenter on the PATH.")

    async def start(self, force_build: bool) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="harbor-bubblewrap"))
        for folder in ("app", "root", "tmp", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / folder).mkdir(parents=True)
        system = [word for path in ("/usr", "/etc", "/bin", "/lib", "/lib64") for word in ("--ro-bind-try", path, path)]
        # Every command joins this process's namespaces, so a job outlives its command, and ends with the environment.
        self.holder = await asyncio.create_subprocess_exec(
            *("bwrap", "--bind", self.root, "/", *system, "--dev", "/dev", "--proc", "/proc"),
            *("--unshare-pid", "--die-with-parent", "--info-fd", "2", "/bin/sh", "-c", "echo ready; read line"),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
        )
        if not await self.holder.stdout.readline():
            raise RuntimeError(f"bwrap did not start: {(await self.holder.stderr.read()).decode()}")
        self.pid = json.loads(await self.holder.stderr.read(4096))["child-pid"]

    async def stop(self, delete: bool) -> None:
        self.holder.kill()
        await self.holder.wait()
        if delete:
            shutil.rmtree(self.root)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None) -> ExecResult:
        process = await asyncio.create_subprocess_exec(
            *(shutil.which("nsenter"), f"--target={self.pid}", "--all", "--preserve-credentials", "--root"),
            *("/usr/bin/env", f"--chdir={cwd or '/app'}", "bash", "-c", command),
            env={"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/root", **(self._merge_env(env) or {})},
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
        )
        stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        return ExecResult(stdout=stdout.decode(errors="replace"), stderr=stderr.decode(errors="replace"), return_code=process.returncode)

    def on_host(self, path) -> Path:
        return self.root / str(path).lstrip("/")

    async def upload_file(self, source_path, target_path) -> None:
        self.on_host(target_path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source_path, self.on_host(target_path))

    async def upload_dir(self, source_dir, target_dir) -> None:
        shutil.copytree(source_dir, self.on_host(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path) -> None:
        shutil.copy(self.on_host(source_path), target_path)

    async def download_dir(self, source_dir, target_dir) -> None:
        shutil.copytree(self.on_host(source_dir), target_dir, dirs_exist_ok=True)
