"""The manual's examples, for the tests that run them."""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def without_confidences(text):
    """Their digits change with each refit, and with the encoder."""
    return re.sub(r"confidence [01]\.\d\d", "confidence", text)


def follow_tutorial(scripts, home, **variables):
    """Runs its commands with the caseloop in `scripts`, checks each answer shown, and returns the output."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    install, *steps = blocks(DOCS / "tutorial.md", "sh")
    assert install.startswith("pip install")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}", "HOME": str(home), "no_proxy": "*"}
    environment |= variables
    log = home / "tutorial.log"
    with log.open("w") as output:
        command = ["sh", "-ec", "".join(steps).replace("8765", port)]
        shell = subprocess.Popen(
            command, cwd=home, env=environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        status = shell.wait(120)
    finally:
        with suppress(ProcessLookupError):  # the server, if a step failed before the last
            os.killpg(shell.pid, signal.SIGKILL)
    said = log.read_text("utf-8")
    assert status == 0, said
    for shown in blocks(DOCS / "tutorial.md", "markdown"):
        assert without_confidences(shown.strip()) in without_confidences(said)
    return said
