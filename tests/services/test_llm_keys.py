"""Which key goes to which server."""

from contextlib import closing
from pathlib import Path

import pytest

from caseloop.config.loopconf import parse_settings
from caseloop.config.settings import StageSettings
from caseloop.errors import InputError, StageError
from caseloop.formats.case import Case
from scripted_model import KEY, Fails, ScriptedModel

CASE = Case("pump", "The pump stopped because the filter was blocked.", "Flow is 0 L/min.")


@pytest.fixture
def other(monkeypatch):
    """A third party's server."""
    monkeypatch.setattr("caseloop.build.notices._said", set())
    with closing(ScriptedModel()) as server:
        yield server


def ask(engines, report="A blocked filter"):
    engines.judge(CASE, f"## Root Cause\n{report}")


def test_each_stage_has_its_own_key(project, model, other, provider, caplog):
    project.write(".env", "AGENT_KEY=key-of-the-third-party\n")
    agent = f"{{base_url: '{other.url(provider)}', model: m, api_key_env: AGENT_KEY}}"
    project.configure(f"stages: {{agent: {agent}}}")
    project.loop(f"engine={provider}")
    assert [(each.kind, each.key) for each in other.requests] == [("agent", "key-of-the-third-party")]
    assert KEY not in str(other.requests)
    assert {each.key for each in model.requests} == {KEY}
    assert not caplog.messages
    files = filter(Path.is_file, project.folder.rglob("*"))
    assert [path.name for path in files if b"third-party" in path.read_bytes()] == [".env"]


def test_the_usual_key_going_to_another_host_is_said_once(engines, other, provider, caplog):
    for report in ("A blocked filter", "A dry well"):
        ask(engines(provider, base_url=other.url(provider), model="m"), report)
    assert [each.key for each in other.requests] == [KEY] * 2
    (note,) = caplog.messages
    assert f"{provider.upper()}_API_KEY is sent to 127.0.0.1:{other.server_port}" in note
    assert "api_key_env" in note
    assert KEY not in note


def test_the_usual_key_never_stands_in_for_a_named_one(engines, other, provider):
    own = {"base_url": other.url(provider), "model": "m"}
    with pytest.raises(InputError, match="api_key_env names ABSENT_KEY, which is not set"):
        ask(engines(provider, api_key_env="ABSENT_KEY", **own))
    ask(engines(provider, api_key_env="none", **own))
    (request,) = other.requests
    assert KEY not in str(request)


def test_an_accounts_variables_go_only_to_the_providers_host(engines, model, other, provider, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "of-the-account")
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Team: of-the-account")
    ask(engines(provider, base_url=other.url(provider), model="m"))
    ask(engines(provider))
    assert "of-the-account" not in str(other.requests[0])
    assert model.requests[0].headers["x-team"] == "of-the-account"


def test_a_redirect_takes_no_key_to_another_host(engines, model, other, provider):
    model.script = [Fails(307, headers=[("location", other.url(provider))])]
    with pytest.raises(StageError, match="redirect is not followed"):
        ask(engines(provider))
    assert not other.requests


def test_a_server_that_advises_against_a_retry_gets_one_request(engines, model, provider):
    model.rule = lambda _: Fails(500, headers=[("x-should-retry", "false")])
    with pytest.raises(StageError, match="another try would not help"):
        ask(engines(provider))
    assert len(model.requests) == 1


def test_an_anthropic_token_goes_as_a_bearer_unless_there_is_a_key(engines, model, monkeypatch, tmp_path):
    (tmp_path / ".env").write_text("ANTHROPIC_AUTH_TOKEN=token-of-the-gateway\n")
    ask(engines("anthropic"))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    ask(engines("anthropic"), "A dry well")
    first, second = model.requests
    assert (first.key, "gateway" in str(first.headers)) == (KEY, False)
    assert second.headers["authorization"] == "Bearer token-of-the-gateway"
    assert "x-api-key" not in second.headers


@pytest.mark.parametrize("value", [KEY, "gsk_0123456789abc", 123456789])
def test_a_key_pasted_in_place_of_its_name_is_refused_and_not_shown(value):
    with pytest.raises(InputError, match="api_key_env must be a variable's name") as refusal:
        parse_settings({"stages": {"judge": {"api_key_env": value}}}, Path(), "f")
    assert str(value) not in str(refusal.value)


def test_a_named_key_does_not_follow_its_stage_to_the_other_provider():
    assert StageSettings("openai", api_key_env="MINE").with_engine("anthropic").api_key_env is None
