"""The default encoder, for the peers that are to do as much encoding as caseloop must."""

from caseloop.config.settings import Settings
from caseloop.engines import encoding
from caseloop.matching.encoder import Encoder, load_encoder
from caseloop.services.model_hub import DEFAULT_MODEL


def default_encoder() -> Encoder:
    """Return the model, which is downloaded if it is not here."""
    settings = Settings(encoder=DEFAULT_MODEL)
    encoding.fetch(settings)
    files = encoding.installed(settings)
    assert files is not None
    return load_encoder(files)
