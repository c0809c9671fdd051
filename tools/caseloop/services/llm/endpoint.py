"""Where a provider's requests go, and the credentials that go with them."""

from base64 import b64encode
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from caseloop.errors import InputError
from caseloop.services.environment import secret

_HIDDEN = "[hidden]"


class Provider(NamedTuple):
    url: str
    model: str


# By the name of the engine, which is also that of its SDK and its extra.
PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "gpt-5.4"),
    "anthropic": Provider("https://api.anthropic.com", "claude-sonnet-5-6"),
}


class Endpoint:
    """`address` is the base URL without its login and query, and so the only form of it fit to be shown."""

    def __init__(self, provider: str, base_url: str | None, folder: Path) -> None:
        self.provider = provider
        self.key_name = f"{provider.upper()}_API_KEY"
        self.key = secret(self.key_name, folder) or ""
        variable = f"{provider.upper()}_BASE_URL"
        try:
            url = urlsplit((base_url or secret(variable, folder) or PROVIDERS[provider].url).strip())
            is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or "@" in url.path + url.fragment:  # a "/" or "#" in a password ends the host early
            raise InputError(
                f"{'base_url' if base_url else variable} is not a URL. Write it as http://HOST:PORT/PATH, "
                "and percent-encode any password."
            )
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
        self.query = dict(parse_qsl(url.query))
        user, password = unquote(url.username or ""), unquote(url.password or "")
        login = b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.headers = {"Authorization": f"Basic {login}"} if login else {}
        secrets = {self.key, login, password or user, *self.query.values()}
        self._secrets = sorted(secrets | {quote(each, safe="") for each in secrets}, key=len, reverse=True)

    def check(self) -> None:
        """A server of the user's own may need no key."""
        if find_spec(self.provider) is None:
            raise InputError(
                f'the {self.provider} engine needs its SDK. Install caseloop\'s "{self.provider}" extra, '
                f"or run: pip install {self.provider}"
            )
        if not self.key and self.address == PROVIDERS[self.provider].url:
            raise InputError(
                f"the {self.provider} engine needs a key. Set {self.key_name} in the environment or in .env, "
                "or give the base_url of a server that needs none."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{self.key_name} holds a character that no key has. Paste it again.")

    def redact(self, text: str, shortest: int = 4) -> str:
        """Servers echo what they were sent."""
        for each in self._secrets:
            if len(each) >= shortest:
                text = text.replace(each, _HIDDEN)
        return text
