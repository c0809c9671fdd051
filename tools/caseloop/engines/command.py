"""The engine that runs the user's own command."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from caseloop.build.code import version_of
from caseloop.build.receipts import digest_value
from caseloop.engines.base import Agent, Engine, Examiner, Judge, Learner
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix
from caseloop.services.call import Call
from caseloop.services.placeholders import fill

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph
    from caseloop.services.command import Command


class CommandEngine(Engine):
    @property
    def deps(self) -> tuple[str, ...]:
        """Those that are listed, and the project's files that the command names."""
        listed = {os.path.normpath(dep) for dep in self._own.deps}
        named = (_project_file(argument, self.folder) for argument in fill(self._own.command, {}))
        return *self._own.deps, *dict.fromkeys(name for name in named if name and name not in listed)

    def fingerprint(self, iteration: int) -> dict[str, str | None]:
        scale = {"the scale": f"{self._own.scale:g}"} if self._own.scale else {}
        return super().fingerprint(iteration) | scale | {"the command": digest_value(self._own.command)}

    def learner(self, feedback: Feedback | None, call: Call) -> Learner:
        from caseloop.stages.augment import command

        return lambda item: command.learn(self._command(), *item, feedback, call)

    def agent(self, graph: "Graph", fixes: Sequence[Fix], call: Call) -> Agent:
        from caseloop.stages.agent import command

        return command.agent(self._command(), graph, fixes, call)

    def judge(self, call: Call) -> Judge:
        from caseloop.stages.judge import command

        return lambda item: command.judge(self._command(), item.case, item.report, call, self._own.scale)

    def examiner(self, call: Call) -> Examiner:
        from caseloop.stages.examiner import command

        return lambda brief: command.examine(self._command(), brief, call)

    def _command(self) -> "Command":
        from caseloop.services.command import Command

        return Command(self._own.command, self.folder, self._own.timeout)

    def _version(self) -> str:
        return version_of(__file__, f"caseloop.stages.{self.stage}.command")


def _project_file(argument: str, folder: Path) -> str | None:
    """Return the file that `FILE` or `--flag=FILE` names.

    Hidden files and virtual environments do not count.
    """
    name = os.path.normpath(argument.partition("=")[2] if argument.startswith("-") else argument)
    path, root = folder.absolute() / name, folder.absolute()
    if not path.is_relative_to(root) or not os.path.isfile(path):  # noqa: PTH113 - Path raises on long names
        return None
    is_hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
    return None if is_hidden or (path.parent.parent / "pyvenv.cfg").exists() else name
