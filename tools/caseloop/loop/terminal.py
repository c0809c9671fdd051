"""What a run shows. It has colour on a terminal and is plain when piped; the words are the same."""

import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from caseloop.loop.engines import Engines
from caseloop.loop.plan import Plan
from caseloop.loop.result import Result
from caseloop.loop.settings import ENGINE_STAGES
from caseloop.loop.summary import Summary

_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "1;31", "1;32", "1;33"
_DECISION_STYLES = {"ACCEPT": _GREEN, "ACCEPT_WITH_CAVEATS": _YELLOW, "ESCALATE": _RED}
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STAGE_WIDTH = len("stop_check")
_HEADLINE_LENGTH = 100
_SHOWN_ROWS = 20
_SHOWN_MISSING = 10


class Terminal:
    """Safe to share between threads. With no streams it shows nothing."""

    def __init__(self, out: TextIO | None = None, errors: TextIO | None = None) -> None:
        self._out = out
        self._errors = errors
        self._colour = bool(
            out and out.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )
        self._lock = threading.RLock()
        self._running: str | None = None  # the step whose line is still open
        self._blank = True

    def say(self, text: str) -> None:
        self._lines([self._paint(text)])

    def error(self, message: str) -> None:
        with self._lock:
            self._close_line()
            _write(self._errors, _CONTROL.sub("\ufffd", message) + "\n")

    def run_opened(self, plan: Plan, engines: Engines) -> None:
        names = {stage: engines.name(stage) for stage in ENGINE_STAGES}
        if plan.settings.dry_run:
            how = "dry run"
        elif len(set(names.values())) == 1:
            how = f"{names['judge']} engines"
        else:
            how = ", ".join(f"{name} {stage}" for stage, name in names.items())
        title = self._paint(plan.case_id, _BOLD) + self._paint(f": {plan.data}, {how}, run_id={plan.run_id}")
        lines = [f"{title} {self._paint(plan.assignments)}".rstrip()]
        self._lines(([] if self._blank else [""]) + lines + self._notes(plan.notes))

    def step_started(self, name: str) -> None:
        with self._lock:
            self._close_line()
            _write(self._out, self._label(name))
            self._running = name

    def step_ended(
        self,
        name: str,
        headline: str,
        seconds: float = 0,
        reasons: Sequence[str] = (),
        notes: Sequence[str] = (),
    ) -> None:
        headline = " ".join(headline.split())
        if len(headline) > _HEADLINE_LENGTH:
            headline = headline[: _HEADLINE_LENGTH - 1] + "…"
        aside = f"  {seconds:.1f} s" if seconds >= 1 else ""
        aside += f"  [redone: {'; '.join(reasons)}]" if reasons else ""
        with self._lock:
            label = self._label(name)
            if self._running == name:
                label, self._running = "", None
            self._lines([label + self._paint(headline) + self._paint(aside, _DIM), *self._notes(notes)])

    def run_finished(self, result: Result, folder: Path, shelf: Path | None) -> None:
        lines = ["", *self._comments(result.comments), "", *self._table(result.summary), ""]
        lines += [*self._decision(result), self._paint(f"Graph: {result.graph}")]
        lines += [self._paint(f"Run:   {folder}"), *self._shelved(shelf)]
        if result.escalation:
            lines += ["", self._paint(result.escalation.render().rstrip())]
        self._lines(lines)

    def run_was_current(self, result: Result, comments: Path, shelf: Path | None) -> None:
        lines = [self._decision(result)[0], self._paint(f"Graph:    {result.graph}")]
        lines += [self._paint(f"Comments: {comments}"), *self._shelved(shelf)]
        self._lines(
            [*lines, self._paint(f"Nothing to do: every stage of {result.summary.case} is up to date.")]
        )

    def _shelved(self, shelf: Path | None) -> list[str]:
        return [self._paint(f"What was replaced is kept in {shelf}", _DIM)] if shelf else []

    def _comments(self, markdown: str) -> list[str]:
        lines = filter(None, markdown.split("\n"))
        return [
            self._paint(re.sub("^#+ ", "", x), _BOLD) if x[0] == "#" else self._paint(f"  {x}") for x in lines
        ]

    def _table(self, summary: Summary) -> list[str]:
        title = (
            "Synthetic scores (dry run)"
            if summary.dry_run
            else "Training scores (the graph learnt from this case, so they do not predict new ones)"
        )
        lines = [self._paint(title, _BOLD), "  iteration  accuracy  composite  chain"]
        for row in summary.scores:
            best = row.iter == summary.best_iter
            if best or min(row.iter, summary.iterations - row.iter + 1) <= _SHOWN_ROWS // 2:
                chain = "-" if row.chain is None else f"{row.chain:.2f}"
                text = f"  {row.iter:9}  {row.accuracy:8.2f}  {row.overall:9.2f}  {chain:>5}"
                lines.append(self._paint(f"{text}  best", _BOLD) if best else text)
            elif not lines[-1].endswith("..."):
                lines.append(f"  {'...':>9}")
        return lines

    def _decision(self, result: Result) -> list[str]:
        summary = result.summary
        lines = [
            f"{self._paint(summary.decision, _DECISION_STYLES[summary.decision])}: {result.explanation}."
        ]
        if summary.decision == "ACCEPT":
            return lines
        if summary.trend:
            first, last = summary.scores[0].overall, summary.scores[-1].overall
            lines.append(f"Trend: {summary.trend} (composite {first:g} to {last:g}).")
        lines.append(f"Still missing at the best iteration, {summary.best_iter}:")
        missing = [*summary.caveats, *summary.missing]
        lines += [self._paint(f"  - {text}") for text in missing[:_SHOWN_MISSING]]
        if len(missing) > _SHOWN_MISSING:
            lines.append(f"  - and {len(missing) - _SHOWN_MISSING} more, in summary.json")
        return lines

    def _label(self, name: str) -> str:
        prefix, _, stage = name.rpartition(".")
        return f"  {self._paint(prefix + '.', _DIM)}{stage:{_STAGE_WIDTH}}  "

    def _notes(self, notes: Sequence[str]) -> list[str]:
        return [f"    {self._paint('note:', _YELLOW)} {self._paint(note)}" for note in notes]

    def _paint(self, text: str, style: str = "") -> str:
        """Users' text passes through here, so that it cannot carry terminal commands."""
        text = _CONTROL.sub("\ufffd", text)
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text

    def _lines(self, lines: Sequence[str]) -> None:
        with self._lock:
            self._close_line()
            self._blank = False
            _write(self._out, "\n".join(lines) + "\n")

    def _close_line(self) -> None:
        if self._running:
            self._running = None
            _write(self._out, "...\n")


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError:
        # The reader has gone, as `head` does. The build matters more than its commentary.
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
