"""A program that answers lines of JSON, and may die of one."""

import json
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Peer:
    """Started when it is first asked, and again after a crash. Each program sets its own alarm."""

    def __init__(self, *command: str | Path) -> None:
        self.command = command
        self.process: subprocess.Popen[str] | None = None
        self.errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115

    def ask(self, request: Json) -> Json:
        if self.process is None:
            self.errors.truncate(self.errors.seek(0))
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors, text=True
            )
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if line.endswith("\n"):
            reply: Json = json.loads(line)
            return reply
        return {"differs": self.death()}

    def death(self) -> str:
        code = self.close()
        self.errors.seek(0)
        lines = self.errors.read().splitlines()
        last_words = next((line for line in lines if "error:" in line.lower()), lines[-1] if lines else "")
        if code == -signal.SIGALRM:
            return "hung"
        return f"died ({signal.Signals(-code).name if code < 0 else f'exit {code}'}) {last_words}"

    def close(self) -> int:
        process, self.process = self.process, None
        if process is None:
            return 0
        process.communicate()
        return process.returncode
