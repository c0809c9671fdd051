"""The engines that the settings choose, one for each stage."""

from collections.abc import Sequence
from functools import cached_property

from caseloop.config.settings import ENGINE_STAGES, EXAMINED_STAGES, Settings
from caseloop.engines.base import Cost, Engine
from caseloop.engines.registry import engine_class
from caseloop.errors import InputError
from caseloop.formats.glossary import Glossary, read_glossary


class Engines:
    """`engines["judge"]` is that stage's engine. The glossary is read once, when it is first needed."""

    def __init__(self, settings: Settings, glossary: Glossary | None = None) -> None:
        self.settings = settings
        self._made: dict[str, Engine] = {}
        if glossary is not None:
            self.glossary = glossary

    def __getitem__(self, stage: str) -> Engine:
        if stage not in self._made:
            kind = engine_class(self.settings.engine(stage), stage)
            self._made[stage] = kind(self.settings, stage, self.glossary)
        return self._made[stage]

    @cached_property
    def glossary(self) -> Glossary:
        name = self.settings.glossary
        return read_glossary(self.settings.folder / name) if name else Glossary()

    @cached_property
    def examiner_lacks(self) -> str:
        """Why the examiner cannot be called, or nothing. A run with questions on file can do without it."""
        try:
            self["examiner"].check()
        except InputError as error:
            return str(error)
        return ""

    def cost(self, stage: str) -> Cost:
        return (
            engine_class(self.settings.engine(stage), stage).cost if stage in EXAMINED_STAGES else "nothing"
        )

    def is_free(self, stage: str) -> bool:
        """Return whether its calls cost too little to be kept one by one, or held to the budget."""
        return self.cost(stage) in ("nothing", "cpu")

    def check(self, stages: Sequence[str] = ENGINE_STAGES) -> None:
        for stage in stages:
            self[stage].check()

    def moved(self, settings: Settings) -> "Engines":
        return Engines(settings, self.glossary)
