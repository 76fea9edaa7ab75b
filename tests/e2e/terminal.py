"""Runs a harness's interactive screen on a pseudo-terminal, as a person would use it."""

import contextlib
import fcntl
import os
import re
import struct
import subprocess
import termios
import threading
import time

import psutil

from tests.e2e.drivers import PROGRAMS, environment
from tests.e2e.model import ScriptedModel

ESC = "\x1b"
PATIENCE = 180
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\s\u2500-\u28ff]")


class Terminal:
    def __init__(self, link, model):
        self.model = model
        self._link = link
        self._shown = b""
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with contextlib.suppress(OSError):
            while more := os.read(self._link, 1 << 16):
                self._shown += more
                if b"\x1b[6n" in more:  # The program asks where the cursor is.
                    self.press("\x1b[1;1R")

    @property
    def screen(self):
        """All that was ever shown, without drawings and white space: programs move the cursor instead."""
        return _CONTROLS.sub("", self._shown.decode(errors="replace"))

    def press(self, keys):
        os.write(self._link, keys.encode())

    def wait(self, condition, pressing=""):
        """A program ignores a key that comes too early, so `pressing` is pressed every two seconds."""
        for tick in range(PATIENCE * 10):
            if condition():
                return
            if pressing and tick % 20 == 5:
                self.press(pressing)
            time.sleep(0.1)
        raise AssertionError(self.screen[-2000:])

    def shows(self, text):
        return text.replace(" ", "") in self.screen

    def submit(self, prompt):
        turns = len(self.model.turns)
        self.press(f"\x1b[200~{prompt}\x1b[201~")
        self.wait(lambda: len(self.model.turns) > turns, pressing="\r")


@contextlib.contextmanager
def terminal(agent, *script):
    """The harness at work on its first prompt."""
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    with ScriptedModel(script) as model:
        arguments, variables = agent.prepare_screen(model.url)
        process = psutil.Popen(
            [*agent.launcher, PROGRAMS / agent.name, *arguments],
            cwd=agent.repo.path,
            env=environment(variables | {"TERM": "xterm-256color"}),
            stdin=theirs,
            stdout=theirs,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        os.close(theirs)
        try:
            yield Terminal(ours, model)
        finally:
            for each in (*process.children(recursive=True), process):
                with contextlib.suppress(psutil.Error):
                    each.kill()
            process.wait()
            os.close(ours)
