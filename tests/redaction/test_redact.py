import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kata.redaction.redact import MAX_DEPTH, has_issued_token, has_secret, is_masked, redact

BODY = "a1B2c3D4" * 5
WORD = "hunter" + "2x"
KEY_LINES = f"{BODY}\n{BODY}=="
TOKENS = [
    ("api_key", "sk" + "-" + BODY),
    ("api_key", "sk" + "-ant-api03-" + BODY),
    ("api_key", "sk" + "_live_" + BODY),
    ("api_key", "hf" + "_" + BODY),
    ("api_key", "SG" + "." + BODY[:22] + "." + BODY),
    ("github_token", "gh" + "p_" + BODY[:36]),
    ("github_token", "github" + "_pat_" + BODY),
    ("gitlab_token", "gl" + "pat-" + BODY[:20]),
    ("slack_token", "xo" + "xb-1234567890-" + BODY),
    ("aws_key", "AK" + "IA" + "Q7" * 8),
    ("google_key", "AI" + "za" + BODY[:35]),
    ("jwt", ".".join(["ey" + "JhbGciOiJIUzI1NiJ9", "ey" + "JzdWIiOiIxIn0", BODY])),
]
# Text with @ where the secret stands, its kind, and the secret.
PLACES = [
    ("DB_PASSWORD=@ make", "password", "swordfish"),
    ("password = '@'", "password", "two words"),
    ('password="@"', "password", "password"),
    ('config["password"] = "@"', "password", WORD),
    ('{"password": "@", "user": "bo"}', "password", 'a\\"b\\\\'),
    ("db:\n  password: @\n", "password", "swordfish"),
    ("Server=db;Pwd=@;Port=1", "password", "swordfish"),
    ("tool --password @ --fast", "password", "swordfish"),
    ("tool --db-password=@", "password", "swordfish"),
    ("DB_PASSWORD=@", "password", "correct.horse"),
    ("Password: @", "password", "Swordfish"),
    ("<password>@</password>", "password", "swordfish"),
    ("machine example.com\n login bo\n password @\n", "password", "swordfish"),
    ("My password is @. Log in.", "password", WORD),
    ("Set the password to '@'.", "password", "swordfish"),
    ("redis-cli -n 2 -a @ ping", "password", WORD),
    ("mysql -u root -p@ shop", "password", WORD),
    ("docker login -u bo -p @", "password", WORD),
    ("curl -s -u bo:@ example.com", "password", WORD),
    ("curl --user 'bo:@' example.com", "password", "a;b c&d"),
    ("https://example.com/?a=1&access_token=@&b=2", "token", "abcdefghij"),
    ("https://example.com/?key=@&b=2", "api_key", BODY),
    ("https://example.com/f?X-Amz-Signature=@", "secret", BODY),
    ("-H 'Authorization: Basic @'", "authorization", "Ym86aHVudGVyMg=="),
    ("-H 'X-Api-Key: @'", "api_key", "3f2b8c1e-0d4a-4b6f-9a7e-5c1d2e3f4a5b"),
    ("Cookie: @\nHost: a", "cookie", f"theme=dark; sid={BODY}"),
    ("clientSecret: '@'", "secret", "correct-horse-battery"),
    ("aws_secret_access_key = @", "secret", "wJal/K7MD+" + BODY),
    ("SLACK_TOKEN=@", "token", BODY),
    *((f"{name}: @", "password", "swordfish") for name in ("Passwort", "Contraseña", "Пароль")),
    ("mot de passe\u00a0: @", "password", "swordfish"),
    ("DB_PASSWORT_PROD=@", "password", "swordfish"),
    ('{"密码": "@"}', "password", "swordfish"),
    ('{"\\u5bc6\\u7801": "@"}', "password", "swordfish"),
    ("数据库密码\uff1a@\uff0c谢谢", "password", WORD),
    ("我的密码是@。", "password", WORD),
    ("Das Datenbankpasswort für Anna lautet @", "password", WORD),
    ("La contraseña del wifi es @.", "password", WORD),
    ("Пароль от почты: @", "password", WORD),
    (
        "https://calendar.example/calendar/ical/bo%40a.org/private-@/basic.ics",
        "token",
        "3f2b8c1e" * 4,
    ),
    ("https://example.com/owa/calendar/@/calendar.ics", "token", BODY),
    ("webcal://p12-caldav.example.com/published/2/@", "token", BODY),
    ("curl -X POST https://maker.example.com/trigger/door/with/key/@", "token", BODY[:22]),
    ("https://home.example/api/webhook/@", "token", BODY),
    ("https://hc-ping.com/@/fail", "token", "3f2b8c1e-0d4a-4b6f-9a7e-5c1d2e3f4a5b"),
    ("https://status.example/api/push/@?status=up", "token", BODY[:10]),
    ("bot123456789:@/getMe", "token", "AA" + BODY),
]
ORDINARY = [
    "password = get_password()",
    "connect(password=password, token=self.token)",
    "def login(password: str, token: Token | None = None):",
    "password = os.environ['DB_PASSWORD']",
    'if password == "":',
    'getpass("Password: ").strip()',
    "PASSWORD=$DB_PASSWORD TOKEN=${TOKEN} tool --password $(pass show db)",
    "-H 'Authorization: Bearer $API_TOKEN'",
    "api_key: <your key>",
    "API_KEY=your-key-here",
    "tool --password-file secrets.txt --password --verbose",
    '{"token_count": 12345678, "max_tokens": 12345678, "next_page_token": "CiAKGjBp2Nk5"}',
    '{"token": "identifier", "key": "a1b2c3d4e5f6a7b8", "password": null, "secret": true}',
    "PWD=/home/bo/project",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "3f2b8c1e-0d4a-4b6f-9a7e-5c1d2e3f4a5b credit_card_9513926 #W2378156",
    "task-management-system-for-teams-2024 sk-learn-compatible-estimators",
    "https://example.com:8080/a@b git@example.com:bo/repo.git",
    "mysql -u root -p shop; mkdir -p build",
    "The password is incorrect. Send the password to support.",
    "unset GITHUB_TOKEN 2>/dev/null; printenv DB_PASSWORD &>/dev/null; pwd 2>/dev/null",
    "unset DB_PASSWORD OTHER_PASSWORD2; env -u GITHUB_TOKEN python3 ./deploy2.sh",
    "mysql --password -h127.0.0.1; psql --no-password shop2db; sshpass -e ssh -p 2222 nas",
    "tool --token ./Secrets2/a.txt --api-key @key2.txt; grep DB_PASSWORD .env.prod2",
    "GITHUB_TOKEN= python3 run.py; docker run -e API_KEY myimage2:v1a",
    "https://example.com/bo/react-hooks/commit/9fceb02d0ae598e95dc970b74767f19372d61af8",
    "https://example.com/calendar/holidays-2024.ics https://example.com/hooks/getting-started",
    "Das Passwort ist falsch. Passwortlänge: mindestens zwölf. 密码错误",
    "enclave: node42a",
    "the bearer of bad news",
]


def mask(kind):
    return f"[REDACTED:{kind}]"


def nested_json(text, levels):
    for _ in range(levels):
        text = json.dumps({"output": text, "exit_code": 0})
    return text


@pytest.mark.parametrize(("kind", "token"), TOKENS)
@pytest.mark.parametrize("levels", [0, 1, 2])
def test_token_is_masked_by_its_shape(kind, token, levels):
    text = nested_json(f"found\n{token} here", levels)
    assert redact(text) == nested_json(f"found\n{mask(kind)} here", levels)
    assert has_issued_token(text)


@pytest.mark.parametrize(("template", "kind", "secret"), PLACES)
@pytest.mark.parametrize("levels", [0, 1, 2])
def test_secret_is_masked_by_its_place(template, kind, secret, levels):
    text = nested_json(template.replace("@", secret), levels)
    assert redact(text) == nested_json(template.replace("@", mask(kind)), levels)
    assert (has_secret(text), has_secret(redact(text))) == (True, False)


@pytest.mark.parametrize("text", ORDINARY)
@pytest.mark.parametrize("levels", [0, 1])
def test_ordinary_text_is_left_alone(text, levels):
    text = nested_json(text, levels)
    assert (redact(text), has_secret(text), is_masked(text)) == (text, False, False)


def test_url_keeps_its_user_and_host():
    assert redact(f"postgres://bo:p@{WORD}@db/x") == f"postgres://bo:{mask('password')}@db/x"


@pytest.mark.parametrize("levels", [0, 1])
@pytest.mark.parametrize("is_cut", [False, True])
def test_private_key_is_masked_whole_even_when_cut(levels, is_cut):
    begin, end = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
    block = f"{begin}\n{KEY_LINES}" + ("" if is_cut else f"\n{end}")
    assert redact(nested_json(block, levels)) == nested_json(mask("private_key"), levels)


def test_numeric_password_in_json_becomes_a_string():
    assert json.loads(redact('{"password": 483920}')) == {"password": mask("password")}


def test_nested_values_are_masked_by_name_and_by_shape():
    value = {
        "headers": {"Authorization": f"Bearer {BODY}", "Accept": "text/plain"},
        "argv": ["tool", "--password", "swordfish", "--token", "--fast"],
        "notes": (TOKENS[0][1], 3, None),
    }
    masked = {
        "headers": {"Authorization": f"Bearer {mask('authorization')}", "Accept": "text/plain"},
        "argv": ["tool", "--password", mask("password"), "--token", "--fast"],
        "notes": [mask("api_key"), 3, None],
    }
    assert redact(value) == redact(masked) == masked
    assert (has_secret(value), is_masked(value)) == (True, False)
    assert (has_secret(masked), is_masked(masked)) == (False, True)


def test_nesting_past_the_limit_is_a_marked_cut():
    value = [TOKENS[0][1]]
    for _ in range(10_000):
        value = [value]
    assert has_secret(value)
    assert json.dumps(redact(value)) == "[" * MAX_DEPTH + f'"{mask("too_deep")}"' + "]" * MAX_DEPTH


def test_odd_characters_do_not_shift_the_mask():
    odd = "İ\x00\ud800ß😀"
    assert redact(f"{odd} password={WORD} {odd}") == f"{odd} password={mask('password')} {odd}"


PIECES = [
    *(
        "password",
        "token",
        "api_key",
        "Authorization",
        "Cookie",
        "--secret",
        "password is ",
        "Bearer ",
        "curl -u ",
    ),
    *("=", ": ", ":", " ", '"', "'", "\\", "\n", ",", "}", "]", "@", "://", "&", "é", "123456"),
    *(WORD, BODY, "password=", 'password="', '"password": ', TOKENS[5][1], TOKENS[9][1]),
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(st.dictionaries(texts, texts | st.integers() | st.lists(texts, max_size=2), max_size=3))
def test_json_stays_json(value):
    assert isinstance(json.loads(redact(json.dumps(value))), dict)


@given(texts)
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once
    assert has_secret(text) == (once != text)


@pytest.mark.parametrize("template", ["docker login -p @ x", "TOKEN=@ make", "db://bo:@@db/x"])
def test_very_long_secret_is_masked_to_its_end(template):
    before, after = template.split("@", 1)
    assert re.fullmatch(
        r"\[REDACTED:\w+\]", redact(before + BODY * 200 + after)[len(before) : -len(after)]
    )
