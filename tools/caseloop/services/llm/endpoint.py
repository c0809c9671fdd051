"""Where a provider's requests go, and the credentials that go with them."""

from base64 import b64encode
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from caseloop.build.notices import say_once
from caseloop.errors import InputError
from caseloop.services.environment import first_secret, secret

NO_KEY = "none"  # as api_key_env
_BEARER = "ANTHROPIC_AUTH_TOKEN"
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
    """Where requests go. `address` is the base URL without its login and query, so it may be shown.

    It `is_providers` if its host is the provider's own, or the one that the provider's URL variable names.
    """

    def __init__(self, provider: str, base_url: str | None, key_env: str | None, folder: Path) -> None:
        self.provider, self._key_env = provider, key_env
        variable = f"{provider.upper()}_BASE_URL"
        usual_url = secret(variable, folder) or PROVIDERS[provider].url
        try:
            url = urlsplit((base_url or usual_url).strip())
            is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or "@" in url.path + url.fragment:  # a "/" or "#" in a password ends the host early
            raise InputError(
                f"{'base_url' if base_url else variable} is not a URL. Write it as http://HOST:PORT/PATH, "
                "and percent-encode any password."
            )
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
        self.is_providers = _host(self.address) in map(_host, (usual_url, PROVIDERS[provider].url))
        usual = [f"{provider.upper()}_API_KEY"] + [_BEARER] * (provider == "anthropic" and self.is_providers)
        self.key_name, self.key = "api_key_env", ""
        if key_env != NO_KEY:
            self.key_name, key = first_secret([key_env] if key_env else usual, folder)
            self.key = key or ""
        self.query = dict(parse_qsl(url.query))
        user, password = unquote(url.username or ""), unquote(url.password or "")
        login = b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.headers = {"Authorization": f"Basic {login}"} if login else {}
        secrets = {self.key, login, password or user, *self.query.values()}
        self._secrets = sorted(secrets | {quote(each, safe="") for each in secrets}, key=len, reverse=True)

    @property
    def is_hosted(self) -> bool:
        return self.address == PROVIDERS[self.provider].url

    @property
    def key_argument(self) -> str:
        """What the SDK calls the key, which decides the header that it goes in."""
        is_token = self.key and (self.provider, self.key_name) == ("anthropic", _BEARER)
        return "auth_token" if is_token else "api_key"

    def check(self) -> None:
        """Refuse a missing SDK or a bad key. A server of the user's own may need no key."""
        if find_spec(self.provider) is None:
            raise InputError(
                f'the {self.provider} engine needs its SDK. Install caseloop\'s "{self.provider}" extra, '
                f"or run: pip install {self.provider}"
            )
        if not self.key and self._key_env not in (None, NO_KEY):
            raise InputError(
                f"api_key_env names {self.key_name}, which is not set. Set it in the environment or in .env."
            )
        if not self.key and self.is_hosted:
            raise InputError(
                f"the {self.provider} engine needs a key. Set {self.key_name} in the environment or in .env, "
                "or give the base_url of a server that needs none."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{self.key_name} holds a character that no key has. Paste it again.")
        if self.key and not self._key_env and not self.is_providers:
            host = _host(self.address)
            say_once(
                f"{self.key_name} is sent to {host}, which is not the provider's own host. To send another "
                f"key, name its variable as the stage's api_key_env. To send no key, write {NO_KEY} there."
            )

    def redact(self, text: str, shortest: int = 4) -> str:
        """Return the text without the key and login, as servers echo what they were sent."""
        for each in self._secrets:
            if len(each) >= shortest:
                text = text.replace(each, _HIDDEN)
        return text


def _host(url: str) -> str:
    """Return a URL's host with its port, and without any login."""
    return url.partition("://")[2].partition("/")[0].partition("?")[0].rpartition("@")[2].lower()
