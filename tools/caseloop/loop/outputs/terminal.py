"""What a run shows. It has colour on a terminal and is plain when piped; the words are the same."""

import os
import re
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from caseloop.build.receipts import Spend
from caseloop.formats.case import MARKER
from caseloop.loop.inputs import Inputs
from caseloop.loop.layout import Layout
from caseloop.loop.outputs.result import Result
from caseloop.loop.plan import Plan
from caseloop.loop.standing import percent
from caseloop.loop.summary import HOW_TO_TEST, UNTESTED, Failure, ScoreRow, Summary
from caseloop.text.inert import CONTROL
from caseloop.text.messages import clipped, counted

_BOLD, _DIM, _RED, _GREEN, _YELLOW = "1", "2", "1;31", "1;32", "1;33"
_DECISION_STYLES = {"ACCEPT": _GREEN, "ACCEPT_WITH_CAVEATS": _YELLOW, "ESCALATE": _RED}
_STAGE_WIDTH = len("stop_check")
_HEADLINE_LENGTH = 100
_SHOWN_ROWS = 20
_SHOWN_MISSING = 10
_SHOWN_NOTES = 5
_LINE_LENGTH = 200
_BAR_WIDTH = 20
_REDRAW_SECONDS, _REPORT_SECONDS = 0.1, 30  # how often progress is shown: on a terminal, and when piped
_CLEAR_LINE = "\r\x1b[K"


class Terminal:
    """Safe to share between threads. With no streams it shows nothing.

    `explains` shows why a step is redone, which helps when stages are rebuilt one by one.
    """

    def __init__(
        self, out: TextIO | None = None, errors: TextIO | None = None, *, explains: bool = True
    ) -> None:
        self._explains = explains
        self._out = out
        self._errors = errors
        self._redraws = bool(out and out.isatty() and os.environ.get("TERM") != "dumb")
        self._colour = self._redraws and not os.environ.get("NO_COLOR")
        self._lock = threading.RLock()
        self._running: str | None = None  # the step whose line is still open
        self._blank = True
        self._has_bar = False
        self._shown_at = time.monotonic()
        self._told: set[str] = set()  # a corpus's notes, which recur in each iteration

    def say(self, text: str) -> None:
        self._lines([self._paint(text)])

    def error(self, message: str) -> None:
        with self._lock:
            self._close_line()
            _write(self._errors, CONTROL.sub("\ufffd", message) + "\n")

    def run_opened(self, plan: Plan, inputs: Inputs) -> None:
        names = {stage: plan.settings.engine(stage) for stage in plan.engine_stages}
        if plan.settings.dry_run:
            how = "dry run"
        elif len(set(names.values())) == 1:
            how = f"{names['judge']} engines"
        else:
            how = ", ".join(f"{name} {stage}" for stage, name in names.items())
        size, notes = "", list(plan.notes)
        if plan.layout.is_corpus:
            size = counted(len(inputs.cases), "case")
            if questions := len(inputs.practice.rounds.all):
                size += f", {counted(questions, 'practice question')}"
            elif inputs.unasked and not plan.examines:
                size += f" ({len(inputs.unasked):,} with no query)"
            skipped = inputs.corpus.skipped
            shown = _SHOWN_NOTES + sum(each.failed for each in skipped)
            notes += _capped([f"skipped {each}" for each in skipped], shown, plan.layout.skipped)
            notes += inputs.secret_notes + inputs.notes[:_SHOWN_ROWS] + inputs.practice.notes
        facts = ", ".join(
            filter(None, (str(plan.data or ""), size, how, plan.run_id and f"run_id={plan.run_id}"))
        )
        title = self._paint(plan.case_id, _BOLD) + self._paint(f": {facts}")
        lines = [f"{title} {self._paint(plan.assignments)}".rstrip()]
        self._lines(([] if self._blank else [""]) + lines + self._notes(notes))

    def step_started(self, name: str) -> None:
        with self._lock:
            self._close_line()
            _write(self._out, self._label(name))
            self._running, self._shown_at = name, time.monotonic()

    def progress(self, name: str, done: int, total: int) -> None:
        now = time.monotonic()
        if total < 2 or now - self._shown_at < (_REDRAW_SECONDS if self._redraws else _REPORT_SECONDS):
            return
        with self._lock:
            self._shown_at, count = now, f"{done:,}/{total:,}"
            if not self._redraws:
                self._end_step(name, count)
            elif self._running in (name, None):
                bar = "#" * (_BAR_WIDTH * done // total)
                # Wrapping is off meanwhile: a line that wrapped could not be drawn over.
                line = f"{self._label(name)}[{bar:.<{_BAR_WIDTH}}] {count}"
                _write(self._out, f"{_CLEAR_LINE}\x1b[?7l{line}\x1b[?7h")
                self._running, self._has_bar = name, True

    def step_ended(
        self,
        name: str,
        headline: str,
        spend: Spend | None = None,
        reasons: Sequence[str] = (),
        notes: Sequence[str] = (),
        kept_in: Path | None = None,
    ) -> None:
        """Show a step's result. Of notes that are `kept_in` a file, only the first few new ones are shown."""
        headline = clipped(headline, _HEADLINE_LENGTH)
        aside = f"  {spend.seconds:.1f} s" if spend and spend.seconds >= 1 else ""
        aside += f"  {spend.bill()}" if spend and spend.tokens else ""
        aside += f"  [redone: {'; '.join(reasons)}]" if reasons and self._explains else ""
        with self._lock:
            if kept_in:
                fresh = [note for note in notes if note not in self._told]
                self._told.update(fresh)
                notes = _capped(fresh, _SHOWN_NOTES, kept_in)
            self._end_step(name, self._paint(headline) + self._paint(aside, _DIM), self._notes(notes))

    def run_finished(self, result: Result, graph: Path | None, layout: Layout, shelf: Path | None) -> None:
        lines = (
            ["", *self._comments(result.comments), ""] if result.comments and not layout.is_corpus else [""]
        )
        summary = result.summary
        lines += [*self._table(summary), *self._wrong_cases(summary), *self._curve(summary)]
        lines += [*self._headline(summary), *self._decision(result)]
        if spend := result.summary.spend:
            lines.append(f"Spent: {sum(spend.values(), Spend()).bill()}")
        lines += [self._paint(f"Graph: {graph or 'none yet'}")]
        lines += [self._paint(f"Page:  {layout.page}"), *self._shelved(shelf)]
        if result.escalation:
            lines += ["", self._paint(result.escalation.render().rstrip())]
        self._lines(lines)

    def run_was_current(self, result: Result, graph: Path | None, layout: Layout, shelf: Path | None) -> None:
        lines = [
            *self._headline(result.summary),
            self._decision(result)[0],
            self._paint(f"Graph: {graph}"),
        ]
        lines += [self._paint(f"Page:  {layout.page}"), *self._shelved(shelf)]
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
        if not summary.scores or (summary.derived and not summary.dry_run):
            return []
        is_corpus = summary.scores[0].share is not None
        is_validated = any(row.validation is not None for row in summary.scores)
        taught = "these write-ups" if is_corpus else "this write-up"
        title = (
            "Synthetic scores (dry run)"
            if summary.dry_run
            else f"Training scores (the graph learnt from {taught}, so they do not predict new ones)"
        )
        lines = [
            self._paint(title, _BOLD),
            f"  iteration{'  passing' * is_corpus}  accuracy  composite  chain{'  held out' * is_validated}",
        ]
        for row in summary.scores:
            best = row.iter == summary.best_iter
            if best or min(row.iter, summary.iterations - row.iter + 1) <= _SHOWN_ROWS // 2:
                chain = "-" if row.chain is None else f"{row.chain:.2f}"
                share = f"{_share(row):>9}" if is_corpus else ""
                text = f"  {row.iter:9}{share}  {row.accuracy:8.2f}  {row.overall:9.2f}  {chain:>5}"
                text += "" if row.validation is None else f"  {row.validation:8.1%}"
                lines.append(self._paint(f"{text}  best", _BOLD) if best else text)
            elif not lines[-1].endswith("..."):
                lines.append(f"  {'...':>9}")
        return [*lines, ""]

    def _curve(self, summary: Summary) -> list[str]:
        if len(summary.practice) < 2:
            return []
        rows = [
            f"  {row.iter:9}  {percent(row.right, row.asked):>6}  "
            f"{'#' * round(_BAR_WIDTH * row.share):.<{_BAR_WIDTH}}  {row.right:,} of {row.asked:,}"
            for row in summary.practice
        ]
        title = self._paint("Practice (each iteration is asked questions that its graph has not seen)", _BOLD)
        return [title, "  iteration   right", *_capped(rows, _SHOWN_ROWS, "summary.json"), ""]

    def _headline(self, summary: Summary) -> list[str]:
        """Return what is known of the graph from tests that it did not set itself."""
        lines = []
        if summary.practice:
            last = summary.practice[-1]
            figure = self._paint(f"Practice: {percent(last.right, last.asked)} of {last.asked:,}", _BOLD)
            learnt = f" The graph has now learnt all {summary.questions:,}." * bool(summary.questions)
            lines.append(f"{figure} unseen questions were answered rightly at iteration {last.iter}.{learnt}")
        elif summary.is_untested:
            lines += [self._paint(UNTESTED, _BOLD), HOW_TO_TEST]
        if held_out := summary.validation:
            figure = self._paint(f"Validation: {held_out.top1:.1%} of {held_out.cases:,} cases", _BOLD)
            lines.append(f"{figure} get their cause first from a graph that lacks that case or passage.")
            lines += ["That is in the write-ups' own words, so it flatters the graph."] * summary.is_untested
        return lines

    def _decision(self, result: Result) -> list[str]:
        summary = result.summary
        lines = [
            f"{self._paint(summary.decision, _DECISION_STYLES[summary.decision])}: {result.explanation}."
        ]
        if summary.decision == "ACCEPT":
            return lines
        if summary.reason == "unjudged":
            lines.append(f'To test a case, end it with a line "{MARKER}" and then the bare observations.')
        if summary.trend:
            lines.append(f"Trend: {summary.trend} ({result.change}).")
        if not (summary.scores or summary.practice):
            return lines
        lines.append(f"Still missing at the best iteration, {summary.best_iter}:")
        missing = [*summary.caveats, *summary.missing]
        return lines + self._list(missing)

    def _wrong_cases(self, summary: Summary) -> list[str]:
        regressions = [
            f"{each.id}: was {_named(each.expected)}, now {_named(each.claimed) or 'no diagnosis'}"
            for each in summary.regressions
        ]
        lines = []
        for title, cases in (
            ("Regressions (earlier cases that the base graph got right)", regressions),
            ("Cases that do not pass", [] if summary.derived else list(map(_failure, summary.failures))),
        ):
            if cases:
                lines += [
                    self._paint(f"{title}: {len(cases):,}", _BOLD),
                    *self._list([clipped(each, _LINE_LENGTH) for each in cases]),
                    "",
                ]
        return lines

    def _list(self, items: Sequence[str]) -> list[str]:
        return [self._paint(f"  - {text}") for text in _capped(items, _SHOWN_MISSING, "summary.json")]

    def _label(self, name: str) -> str:
        prefix, _, stage = name.rpartition(".")
        return f"  {self._paint(prefix + '.', _DIM)}{stage:{_STAGE_WIDTH}}  "

    def _notes(self, notes: Sequence[str]) -> list[str]:
        return [f"    {self._paint('note:', _YELLOW)} {self._paint(note)}" for note in notes]

    def _paint(self, text: str, style: str = "") -> str:
        """Return the text in a style, and without control characters.

        All of users' text passes through here.
        """
        text = CONTROL.sub("\ufffd", text)
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text

    def _lines(self, lines: Sequence[str]) -> None:
        with self._lock:
            self._close_line()
            self._blank = False
            _write(self._out, "\n".join(lines) + "\n")

    def _end_step(self, name: str, text: str, more: Sequence[str] = ()) -> None:
        label = self._label(name)
        if self._running == name:
            label, self._running = _CLEAR_LINE + label if self._has_bar else "", None
        self._lines([label + text, *more])

    def _close_line(self) -> None:
        self._has_bar = False
        if self._running:
            self._running = None
            _write(self._out, "...\n")


def _capped(items: Sequence[str], most: int, kept_in: Path | str) -> list[str]:
    rest = [f"and {len(items) - most:,} more, in {kept_in}"] if len(items) > most else []
    return [*items[:most], *rest]


def _share(row: ScoreRow) -> str:
    return percent(row.passed or 0, row.judged or 1)


def _named(labels: Sequence[str]) -> str:
    return " and ".join(f'"{clipped(label, _HEADLINE_LENGTH // 2)}"' for label in labels)


def _failure(failure: Failure) -> str:
    errors = [f"missed {_named(failure.missed)}"] if failure.missed else []
    errors += [f"wrongly claimed {_named(failure.wrongly_claimed)}"] if failure.wrongly_claimed else []
    scores = f"accuracy {failure.accuracy:g}, composite {failure.overall:g}"
    return f"{failure.id}: {', '.join(errors) or scores}"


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
