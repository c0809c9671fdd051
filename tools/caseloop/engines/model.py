"""The engines that ask a language model."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self
from urllib.parse import urlsplit

from msgspec.structs import replace

from caseloop.build.code import version_of
from caseloop.build.receipts import digest_value
from caseloop.config.settings import FILE_NAME, Settings, StageSettings
from caseloop.engines import encoding
from caseloop.engines.base import Agent, Engine, Examiner, Judge, Material, SendFile
from caseloop.engines.jobs import Job, Runner
from caseloop.engines.offline import code_behind, fresh_in, with_report
from caseloop.errors import InputError, StageError
from caseloop.formats.case import Case
from caseloop.formats.feedback import Feedback
from caseloop.formats.fixes import Fix
from caseloop.services.call import Call
from caseloop.services.llm.endpoint import PROVIDERS, Endpoint
from caseloop.services.llm.model import PROMPTS, Model, Parameters
from caseloop.text.decoding import MEGABYTE, read_text

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph
    from caseloop.services.llm.client import Client
    from caseloop.stages.augment.model.extraction import Assignment, Extraction
    from caseloop.stages.augment.model.naming import Comparison, Match
    from caseloop.stages.augment.offline import Reader
    from caseloop.stages.augment.result import Augmented


class ModelEngine(Engine):
    cost = "tokens"
    reads_deps = False
    provider: ClassVar[str]

    @cached_property
    def _model(self) -> Model:
        own = self._own
        files = {self.stage: own.prompt} | ({"excerpt": own.excerpt_prompt} if self.stage == "judge" else {})
        prompts = {name: _prompt(self.folder, name, file) for name, file in files.items()}
        if self.stage == "augment":  # only a second reading is told of feedback, with the user's prompt too
            prompts["reread"] = f"{prompts['augment']}\n\n{_prompt(self.folder, 'feedback', None)}"
            prompts["naming"] = _prompt(self.folder, "naming", None)
        temperature = own.temperature
        if temperature is None and own.samples == 1:  # several samples at 0 would all be the same
            temperature = 0
        return Model(
            provider=self.provider,
            name=own.model or PROVIDERS[self.provider].model,
            base_url=own.base_url,
            api_key_env=own.api_key_env,
            folder=self._settings.home or self.folder,
            prompts=prompts,
            parameters=Parameters(temperature, own.max_output_tokens, own.max_input_chars, own.samples),
            timeout=own.timeout,
            retries=own.retries,
            input_price=own.input_price or 0,
            output_price=own.output_price or 0,
        )

    def check(self) -> None:
        model, own, place = self._model, self._own, f"under stages: {self.stage} in {FILE_NAME}"
        try:
            endpoint = model.endpoint()
            if not self._settings.is_remote:  # each worker checks its own key and SDK
                endpoint.check()
        except InputError as error:
            raise InputError(f"{self.stage}: {error}") from None
        if own.base_url and not own.model:
            raise InputError(f'{self.stage}: there is a base_url but no "model". Name the model {place}.')
        if self._settings.loop.max_cost and None in (own.input_price, own.output_price):
            raise InputError(
                f"{self.stage}: max_cost cannot be kept without prices. Give input_price and output_price, "
                f"for a million tokens, {place}."
            )
        super().check()
        if self.stage == "augment":
            encoding.fetch(self._settings)

    def fingerprint(self, iteration: int) -> dict[str, str | None]:
        """Return all that can change a reply, which keys, prices, timeouts and concurrency cannot."""
        files = encoding.installed(self._settings) if self.stage in ("augment", "agent") else None
        encoder = {"the encoder": f"{files.name} {files.digest}"} if files else {}
        return super().fingerprint(iteration) | {
            **encoder,
            "the glossary": digest_value(self._glossary),
            "the model": self._model.name,
            "the base URL": digest_value(self._model.endpoint().address),
            "a parameter of the model": digest_value(self._model.parameters),
            "the prompt": digest_value(self._model.prompts),
        }

    def augment(self, material: Material, call: Call, runner: Runner) -> "Augmented":
        from caseloop.reader.runbooks import is_runbook

        incidents = [case for case in fresh_in(material) if not is_runbook(case)]
        read, notes = self.reader(incidents, runner, material.base, material.feedback)
        learnt = self._merge(material, read)
        return replace(
            learnt, graph=encoding.recorded(learnt.graph, self._settings), notes=notes + learnt.notes
        )

    def reader(
        self,
        cases: Sequence[Case],
        runner: Runner,
        base: "Graph",
        feedback: Feedback | None = None,
    ) -> "tuple[Reader, tuple[str, ...]]":
        """Have the model read all these cases now, side by side. The notes say what was dropped."""
        if not cases:
            return super().reader(cases, runner, base)
        from caseloop.stages.augment.model import extraction
        from caseloop.stages.augment.model.reading import reading_of

        parts = {case.id: _parts(case, self._model.parameters.max_input_chars) for case in cases}
        texts = {
            name: extraction.Assignment(text, extraction.feedback_on(case, feedback))
            for case in cases
            for name, text in parts[case.id].items()
        }
        read = runner.map(Job(self, ModelEngine._extractor, extraction.Extraction), texts)
        found = {case: extraction.combine([read[name] for name in own]) for case, own in parts.items()}
        if not any(each.count for each in found.values()):
            runner.forget()
            self._client(Call()).forget(request for part in read.values() for request in part.requests)
            dropped = sum(len(each.dropped) for each in found.values())
            raise StageError(
                f"{self._model.name} gave no fact that quotes a report ({dropped:,} dropped as ungrounded), "
                "so there is nothing to learn. Choose a stronger model, or the offline engine."
            )
        notes = tuple(note for case in cases for note in extraction.notes_on(case, found[case.id]))
        unlabelled = (
            case
            for case in cases
            if not case.root_causes and not extraction.why_offline(case, found[case.id])
        )
        labels = self._earlier_labels({case.id: found[case.id] for case in unlabelled}, base, runner)
        return lambda case, words: reading_of(case, found[case.id], labels.get(case.id, {}), words), notes

    def _earlier_labels(
        self, found: "Mapping[str, Extraction]", base: "Graph", runner: Runner
    ) -> dict[str, dict[str, str]]:
        from caseloop.stages.augment.model import naming
        from caseloop.stages.augment.model.reading import roots_of
        from caseloop.text.terms import Vocabulary

        roots = {case: roots_of(each.facts) for case, each in found.items()}
        asked = naming.comparisons(roots, base, Vocabulary(self._glossary.groups))
        names = {key: f'{key[0]} (naming "{key[1]}")' for key in asked}
        job = Job(self, ModelEngine._comparer, naming.Match)
        matches = runner.map(job, {names[key]: each for key, each in asked.items()}) if asked else {}
        return naming.earlier_labels({key: matches[name] for key, name in names.items()})

    def agent(self, graph: "Graph", fixes: Sequence[Fix], call: Call) -> Agent:
        from caseloop.memory.recall import Recall
        from caseloop.stages.agent import llm

        encoder = encoding.encoder_of(graph, self._settings)
        agent = llm.Agent(self._client(call), graph, fixes, self._glossary, encoder)
        return with_report(Recall(graph, self._glossary).added_to(agent.diagnose))

    def judge(self, call: Call) -> Judge:
        from caseloop.stages.judge import llm

        return lambda item: llm.judge(self._client(call), item.case, item.report)

    def examiner(self, call: Call) -> Examiner:
        from caseloop.stages.examiner import llm

        return partial(llm.examine, self._client(call))

    def moved(self, settings: Settings) -> Self:
        """Return the engine for another place, with the prompts that were first read and that place's key."""
        engine = super().moved(settings)
        engine._model = replace(
            self._model, folder=settings.home or engine.folder, base_url=engine._own.base_url
        )
        return engine

    def for_worker(self, send: SendFile) -> Callable[[], StageSettings]:
        own, address = self._own, self._model.endpoint().address
        if (url := urlsplit(own.base_url or "")).query or "@" in url.netloc:
            raise InputError(
                f"{self.stage}: a base_url with a login or a query is not sent to Dask workers. Take it "
                f"out of {FILE_NAME}, and set {self.provider.upper()}_BASE_URL here and on each worker."
            )
        own = replace(own, prompt=send(own.prompt), excerpt_prompt=send(own.excerpt_prompt))
        return partial(_addressed, own, address)

    def _extractor(self, call: Call) -> "Callable[[Assignment], Extraction]":
        from caseloop.stages.augment.model import extraction
        from caseloop.text.terms import Vocabulary

        return partial(extraction.extract, self._client(call), vocabulary=Vocabulary(self._glossary.groups))

    def _comparer(self, call: Call) -> "Callable[[Comparison], Match]":
        from caseloop.stages.augment.model.naming import compare

        return partial(compare, self._client(call))

    def _client(self, call: Call) -> "Client":
        from caseloop.services.llm.client import Client

        return Client(self._model, call)

    def _version(self) -> str:
        own = ("model.reading", "model.naming") if self.stage == "augment" else ("llm",)
        modules = (name for module in own for name in code_behind(self.stage, module))
        return version_of(__file__, *modules)


class OpenAIEngine(ModelEngine):
    provider = "openai"


class AnthropicEngine(ModelEngine):
    provider = "anthropic"


def _addressed(own: StageSettings, address: str) -> StageSettings:
    """Return a worker's settings with the coordinator's server, as that is the one that the receipt names."""
    if Endpoint(own.engine, own.base_url, own.api_key_env, Path.cwd()).address == address:
        return own
    return replace(own, base_url=address, model=own.model or PROVIDERS[own.engine].model)


def _parts(case: Case, longest: int) -> dict[str, str]:
    from caseloop.text.comments import without_comments
    from caseloop.text.quotes import passages

    report = without_comments(case.report)  # first, or a cut could fall inside a comment
    parts = list(filter(str.strip, passages(report, longest)))
    if len(parts) < 2:
        return {case.id: report}
    return {f"{case.id} (part {number} of {len(parts)})": text for number, text in enumerate(parts, 1)}


def _prompt(folder: Path, name: str, file: str | None) -> str:
    path = folder / file if file else PROMPTS / f"{name}.md"
    if not (text := read_text(path, MEGABYTE).strip()):
        raise InputError(f"{path}: the prompt is empty. Start from a copy of {PROMPTS / name}.md.")
    return text
