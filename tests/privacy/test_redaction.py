import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import redaction as made_up
from failmem import classify, redact

VALUE = "q7Zp2Lm9Xc4Vb8Nk"
PIECES = [
    *("TOKEN=", "password: ", "--api-key ", "Bearer ", "://a:", "@b", "ghp_", "eyJ", "-u a:", "."),
    *("Cookie: a=", "mysql -p", "<secret>", "</secret>", "[REDACTED:jwt:9]", "[REDACTED", VALUE),
    *(VALUE, " ", "\n", '"', "'", "\\", ";", "&", "=", "$A", "İ", "\x1b[1m", "\0"),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join)
seeded = settings(max_examples=500, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("password=hunter22", "password=[REDACTED:assignment:8]"),
        ("DB_PASSWORD=hunter22 make", "DB_PASSWORD=[REDACTED:assignment:8] make"),
        (f"GITHUB_TOKEN={VALUE}", "GITHUB_TOKEN=[REDACTED:assignment:16]"),
        ("\x1b[1mtoken\x1b[0m=hunter22", "token=[REDACTED:assignment:8]"),
        ("redis://a:p@ss@db/0", "redis://[REDACTED:url-credential:6]@db/0"),
        ("curl -u dev:hunter22 db", "curl -u [REDACTED:basic-credential:12] db"),
        (f"Authorization: Bearer {VALUE}", "Authorization: Bearer [REDACTED:auth-header:16]"),
        (f"Cookie: a={VALUE}; Path=/shop/a", "Cookie: a=[REDACTED:cookie:16]; Path=/shop/a"),
        (f"see ghp_{VALUE * 2}.", "see [REDACTED:provider-token:36]."),
        (f"eyJhbGciOi.{VALUE}.{VALUE}", "[REDACTED:jwt:44]"),
        ("mysql -phunter22 shop", "mysql -p[REDACTED:password:8] shop"),
        ("a\n-----BEGIN PRIVATE KEY-----\ncut", "a\n[REDACTED:private-key:31]"),
        (f"got {VALUE}{VALUE[::-1]}Wd", "got [REDACTED:high-entropy:34]"),
    ],
)
def test_a_marker_gives_the_kind_and_length(text, left):
    assert redact(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "[--trailer <token>[(=|:)<value>]]",
        "const password = process.env.DB_PASSWORD?.trim()",
        "Token: targetAuth.Token",
        "Can't locate revision identified by 'ab12cd34'",
        "resolve(panel, token: CancellationToken): void",
        '["DB_PASSWORD", "DB_HOST_2"]',
    ],
)
def test_code_that_names_a_secret_stays(text):
    assert redact(text) == text


def test_made_up_secrets_go():
    totals, misses = made_up.score(made_up.SECRETS, made_up.is_removed, seed=7, rounds=10)
    assert len(misses) <= 0.02 * totals.total(), misses


def test_look_alikes_stay():
    totals, misses = made_up.score(made_up.LOOK_ALIKES, made_up.is_kept, seed=7, rounds=10)
    assert len(misses) <= 0.01 * totals.total(), misses


@pytest.mark.parametrize("padding", range(360, 420, 10))
def test_a_secret_goes_before_its_line_is_cut(padding):
    output = f"error: {'x' * padding} API_TOKEN={VALUE} {'y ' * 300}"
    assert VALUE[:4] not in classify("make", exit_code=1, output=output).key_line


@seeded
@given(texts)
def test_redacting_again_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@seeded
@given(texts.filter(lambda text: "\x1b" not in text and "[REDACTED" not in text))
def test_only_what_the_markers_count_is_taken_out(text):
    parts = re.split(r"\[REDACTED:[a-z-]+:(\d+)\]", redact(text))
    shape = "".join(f".{{{part}}}" if at % 2 else re.escape(part) for at, part in enumerate(parts))
    assert re.fullmatch(shape, text, re.DOTALL)


@seeded
@given(texts, texts)
def test_a_token_goes_whatever_stands_round_it(before, after):
    secret = "Hy5Tr3Ew1Qa6Sd0Fg"
    assert secret not in redact(f"{before} \n export A_TOKEN={secret} \n {after}")
