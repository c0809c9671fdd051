"""A language model, as one stage is told to use it."""

from pathlib import Path

import msgspec

from caseloop.services.llm.endpoint import Endpoint

PROMPTS = Path(__file__).with_name("prompts")


class Parameters(msgspec.Struct, frozen=True):
    """What is asked of a model beside the prompt. A `temperature` of None leaves it to the server."""

    temperature: float | None
    max_output_tokens: int
    max_input_chars: int
    samples: int


class Model(msgspec.Struct, frozen=True, kw_only=True):
    """It holds no key: each process finds its own. `prompts` are by name. Prices are per million tokens."""

    provider: str
    name: str
    base_url: str | None
    api_key_env: str | None
    folder: Path
    prompts: dict[str, str]
    parameters: Parameters
    timeout: float
    retries: int | None
    input_price: float
    output_price: float

    def endpoint(self) -> Endpoint:
        return Endpoint(self.provider, self.base_url, self.api_key_env, self.folder)
