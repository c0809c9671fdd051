"""From a stage's settings to the language model that it asks."""

from caseloop.build.receipts import digest_value
from caseloop.config.settings import FILE_NAME, Settings
from caseloop.errors import InputError
from caseloop.services.llm.endpoint import PROVIDERS
from caseloop.services.llm.model import PROMPTS, Model, Parameters
from caseloop.text.decoding import MEGABYTE, read_text


def model_of(settings: Settings, stage: str) -> Model:
    own = settings.stage(stage)
    files = {stage: own.prompt} | ({"excerpt": own.excerpt_prompt} if stage == "judge" else {})
    temperature = own.temperature
    if temperature is None and own.samples == 1:  # several samples at 0 would all be the same
        temperature = 0
    return Model(
        provider=own.engine,
        name=own.model or PROVIDERS[own.engine].model,
        base_url=own.base_url,
        folder=settings.home or settings.folder,
        prompts={name: _prompt(settings, name, file) for name, file in files.items()},
        parameters=Parameters(temperature, own.max_output_tokens, own.max_input_chars, own.samples),
        timeout=own.timeout,
        retries=own.retries,
        input_price=own.input_price or 0,
        output_price=own.output_price or 0,
    )


def check_model(settings: Settings, stage: str, model: Model) -> None:
    own, place = settings.stage(stage), f"under stages: {stage} in {FILE_NAME}"
    try:
        endpoint = model.endpoint()
        if not settings.is_remote:  # each worker checks its own key and SDK
            endpoint.check()
    except InputError as error:
        raise InputError(f"{stage}: {error}") from None
    if own.base_url and not own.model:
        raise InputError(f'{stage}: there is a base_url but no "model". Name the model {place}.')
    if settings.loop.max_cost and None in (own.input_price, own.output_price):
        raise InputError(
            f"{stage}: max_cost cannot be kept without prices. Give input_price and output_price, "
            f"for a million tokens, {place}."
        )


def model_fingerprint(model: Model) -> dict[str, str | None]:
    """Keys, prices, timeouts and concurrency cannot change a reply."""
    return {
        "the model": model.name,
        "the base URL": digest_value(model.endpoint().address),
        "a parameter of the model": digest_value(model.parameters),
        "the prompt": digest_value(model.prompts),
    }


def _prompt(settings: Settings, name: str, file: str | None) -> str:
    path = settings.folder / file if file else PROMPTS / f"{name}.md"
    if not (text := read_text(path, MEGABYTE).strip()):
        raise InputError(f"{path}: the prompt is empty. Start from a copy of {PROMPTS / name}.md.")
    return text
