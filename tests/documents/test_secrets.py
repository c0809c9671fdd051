import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.documents.html import read_html
from caseloop.documents.secrets import MASK, masked, without_addresses

# Tokens are put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Zx2Lm9Vb4Nc8Rt1Yw6Kd3Hs5Fg0JpAe2Uo"
JWT = f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.{RANDOM}"
ISSUED = [
    *(prefix + RANDOM for prefix in ("ghp_", "github_pat_", "glpat-", "sk_live_", "sk-", "sk-ant-", "AIza")),
    *(prefix + RANDOM for prefix in ("xoxb-1234-", "npm_", "hf_", "hvs.", "ghp\\_", "123456789:AA")),
    "AKIA" + "IOSFODNN7EXAMPLE",
    f"SG.{RANDOM[:22]}.{RANDOM}",
    JWT,
]
PLACES = [
    ("Authorization: Bearer {}", RANDOM),
    ("Authorization: Bearer {}", "fake-token-for-a-test"),
    ('curl -H "authorization: Basic {}" https://example.org', "dXNlcjpwYXNz"),
    ('{{"Authorization": "Token {}"}}', RANDOM),
    ("It sent bearer {}.", RANDOM),
    ("X-Api-Key: {}", RANDOM),
    ("postgres://app:{}@db.example.org:5432/orders", "swordfish"),
    ("postgres://app:{}@db/orders", "p@ss#1"),
    ("amqp://app:{}@broker", "ab/cd+ef"),
    ("redis://:{}@cache:6379", "hunter2"),
    ("https://{}@example.org/repo.git", RANDOM),
    ("GET /v1?access_token={}&page=2", "abc123def"),
    ("https://example.org/a?X-Amz-Signature={}&X-Amz-Expires=60", "0a1b2c3d" * 8),
    ("https://example.org/a?sv=2024&sig={}", RANDOM + "%3D"),
    ("DB_PASSWORD={} ./start", "swordfish"),
    ("export PGPASSWORD='{}'", "correct horse battery"),
    ("password: {}", "swordfish"),
    ("- **Password:** {} (rotated since)", "hunter2"),
    ("| password | {} |", "hunter2"),
    ("| **API key** | `{}` |", "q7Zx2Lm9Vb4N"),
    ("| Host | Password | Note |\n|---|---|---|\n| db-0001 | {} | build-17 |", "hunter2"),
    ("| client\\_secret | Host |\n|---|---|\n| {} | db-0001 |", RANDOM),
    ("The password was {}.", "Hunter2!"),
    ("The password is `{}` for now", "hunter2"),
    ('{{"clientSecret": "{}", "port": 1}}', "swordfish"),
    ('msg="{{\\"password\\":\\"{}\\"}}"', "swordfish"),
    ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
    ("aws\\_secret\\_access\\_key = {}", "fake-secret-for-a-test"),
    ("secret: {}", RANDOM),
    ("API key: {} was revoked", RANDOM),
    ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
    ("<password>{}</password>", "swordfish"),
    ("login --password {} --verbose", "swordfish"),
    ("login --token={}", RANDOM),
    ("curl -s -u admin:{} https://example.org", "swordfish"),
    ("mysql -u root -p{} orders", "swordfish"),
    ("redis-cli -h cache -a {} ping", "swordfish"),
    ("ALTER USER app WITH PASSWORD '{}';", "swordfish"),
    ("Server=db;User Id=sa;Password={};Encrypt=true", "sword;fish"),
    ("AccountName=a;AccountKey={};EndpointSuffix=example.org", RANDOM + "=="),
    ("Cookie: {}", "sid=abc; theme=dark"),
    ("https://hooks.slack.com/services/{} failed", f"T000/B000/{RANDOM}"),
    ("https://discord.com/api/webhooks/{}", f"123456789012345678/{RANDOM}"),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", f"{RANDOM}\n{RANDOM}\nAb=="),
    ("-----BEGIN PRIVATE KEY-----\n{}\nThen it stopped.", f"{RANDOM}\n{RANDOM}"),
    ("app:{}@tcp(db:3306)/orders", "swordfish"),
    ("next=postgres%3A%2F%2Fapp%3A{}%40db", "swordfish"),
    ("PGPASSWORD={} psql", "secret"),
    ("MAILER_KEY={}", RANDOM),
    ("{{password: {}, port: 1}}", "swordfish"),
    ("password: {} # for now", "swordfish"),
    ("数据库密码：{}，已更换", "hunter2"),
    *(("It logged {}, and stopped.", token) for token in ISSUED),
]
HARMLESS = [
    "The password expired, and the token was revoked.",
    "token: invalid",
    "error=invalid_token password=null secret: missing",
    "Wrong password: authentication failed for user app",
    "Failed to refresh token: connection refused",
    'secret "db-credentials" not found',
    "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8 (ORA-01017, 0x80070005).",
    "request_id=123e4567-e89b-12d3-a456-426614174000 key=orders:1234 partition_key=eu-west-1a",
    "image@sha256:" + "0a1b2c3d" * 8,
    "max_tokens=4096 token_ttl=3600s token=15m bypass=always tests pass: 120",
    "password=${DB_PASSWORD} token=<your token> secret: {{ vault.secret }} postgres://app:$PASSWORD@db",
    "PWD=/srv/app password_file=/run/secrets/db",
    "Bearer tokens and Basic authentication were both refused. Authorization: Bearer token",
    "Authorization: denied",
    "https://example.org:8443/users/a@b ssh://git@example.org/repo",
    "$Password = Read-Host -AsSecureString",
    "mysql -u root -p orders",
    "token: E1234X",
    "| Password | Key | Token |\n|---|---|---|\n| 2024-03-01 | OPS-1234 | expired |\n| AUTH-401 | | |",
    "| 10:02 | Rotated the token | 9fce0b2 |",
    "password: AUTH-401",
    "The password PBKDF2 hashing was slow, and auth=kerberos failed. See /browse?key=OPS-1234.",
    "first pass: 2024-03-01T10:00",
    "The pod task-sk-0123456789abcdef-worker restarted.",
]


@pytest.mark.parametrize(("place", "secret"), PLACES)
def test_a_credential_is_masked_and_the_text_around_it_stays(place, secret):
    assert masked(place.format(secret)) == place.format(MASK)


@pytest.mark.parametrize("text", HARMLESS)
def test_ids_and_prose_stay(text):
    assert masked(text) == text


def test_addresses_are_masked_but_hosts_and_versions_stay():
    kept = f"git@example.org:a/b lib@1.2.3 getty@tty1.service postgres://app:{MASK}@db.example.org root@web-1"
    assert without_addresses(f"To <a.b+c@mail.example.org>, d@example.org. {kept}") == (
        f"To <{MASK}>, {MASK}. {kept}"
    )


PIECES = [*(place.format(secret) for place, secret in PLACES), *HARMLESS, *"\"'=:@\\ \n", "password", MASK]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join))
def test_masking_twice_changes_nothing_and_a_token_never_survives(text):
    once = masked(f"{text} {ISSUED[0]}")
    assert masked(once) == once
    assert ISSUED[0] not in once


@pytest.mark.parametrize("cut", [4, 9, 30])
@pytest.mark.parametrize(
    "form", ["{}<b>{}</b>", "<i>{}</i>{}", '<span>{}</span><span style="font-weight:700">{}</span>']
)
def test_emphasis_inside_a_token_does_not_hide_it(form, cut):
    page = f"<p><b>Key</b> {form.format(ISSUED[0][:cut], ISSUED[0][cut:])} leaked.</p>"
    assert masked(read_html(page, "page.html").text) == f"**Key** {MASK} leaked."
