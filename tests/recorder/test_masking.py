"""What counts as a secret. Every one here is made up."""

import base64
import json
import random
import string
import sys
import unittest
from urllib.parse import quote
from xml.sax.saxutils import escape

import pytest

from xputriage.recorder.masking import is_secret_name, mask_arguments, mask_ids, mask_secrets
from xputriage.util.secrets import mask_text
from xputriage.util.text import fit_on_line, shorten


def make_secret(size, seed=0, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(letters, k=size))


X = make_secret(36)
ODD = "q7&Zk<2/w\"é'p\\x 9+Lm"


@pytest.fixture(params=[mask_secrets, mask_text])
def mask(request):
    """RE2 must let through nothing that the recorder would mask."""
    return request.param


@pytest.mark.parametrize(
    "template",
    [
        "https://me:{}@example.invalid/r.git",
        "redis://:{}@cache.invalid:6379/0",
        "https://{}@example.invalid/r.git",
        "Authorization: Bearer {}",
        "{{'authorization': b'Basic {}'}}",
        "-H 'Authorization: token {}'",
        "HF_TOKEN={} python a.py",
        "environ({{'HOME': '/root', 'WANDB_API_KEY': '{}', 'A': 'b'}})",
        '{{\\"accessToken\\": \\"{}\\"}}',
        "token = '{}'",
        "os.environ['DB_PASS'] = '{}'",
        "Login(user='me', password='{}')",
        "host=db password={} dbname=ci",
        "X-Api-Key: {}",
        "serve --api-key {} --port 80",
        "['serve', '--hf-token', '{}']",
        "GET /a?cache_key=abc&access_token={}&page=2",
        "https://blob.invalid/a?sv=2024&sig={}",
        "test_login[password={}]",
    ],
)
def test_a_value_is_known_by_its_place(mask, template):
    assert mask(template.format(X)) == template.format("***")


@pytest.mark.parametrize(
    "token",
    [
        *(prefix + X for prefix in ("ghp_", "ghs_", "github_pat_", "hf_", "glpat-", "sk-", "npm_")),
        "AKIA" + make_secret(16, letters=string.ascii_uppercase),
        f"eyJ{X}.eyJ{X}.{X}",
        f"ghp_{X[:8]}...{X[-13:]}",
        f"hf_{X[:9]}...{X[-13:]}",
    ],
    ids=lambda token: token[:3],
)
def test_a_token_is_known_by_its_shape(mask, token):
    assert mask(f"refused '{token}'.") == "refused '***'."


@pytest.mark.parametrize(
    "text",
    [
        "TOKENIZERS_PARALLELISM=false MAX_TOKENS=4096 MAX_NUM_BATCHED_TOKENS=16384-32768",
        "SSH_AUTH_SOCK=/tmp/ssh-a1B2c3/agent.7 PWD=/work/a1 HF_TOKEN_FILE=/run/s3cret/x1",
        "GOOGLE_APPLICATION_CREDENTIALS=/home/ci/key1.json",
        "GPG_KEY=A035C8C19219BA821ECEA86B64E628F8D684696D",
        "commit ab84f925a0c1d2e3f4a5b6c7d8e9f0a1b2c3d4e5 cache_key='f0a1b2c3d4e5f0a1b2c3d4e5'",
        "POSTGRES_PASSWORD=postgres API_KEY=dummy-api-key HF_TOKEN=$HF_TOKEN",
        "LLVM_PASS=loop-unroll-and-jam post_grad_custom_pass=fuse_int4_matmul",
        "load(name, token=args.hf_token, password=read_password(path), api_key=API_KEY_NAME)",
        "eos_token='<|endoftext|>' token=torch.float16 Unexpected token: identifier",
        "test_auth.py::TestToken::test_cookie2 test_op[token=True-float32]",
        "FAILED a.py::test_api_key: AssertionError2",
        "test_hf_BlenderbotSmallForConditionalGeneration hf_DistilBert... hf_T5...",
        "task-0123456789abcdef0123456789abcdef",
        "http://host.invalid:8080/a@b docker://ubuntu:22.04@sha256:ab http://user:pass@host",
        "f'Authorization: Bearer {token}' Bearer authentication",
    ],
)
def test_ordinary_text_stays(mask, monkeypatch, text):
    for word in text.split():
        name, _, value = word.partition("=")
        if name.isupper():
            monkeypatch.setenv(name, value)
    assert mask(text) == text


@pytest.mark.parametrize(
    "spell",
    [
        str,
        quote,
        escape,
        lambda value: json.dumps(value)[1:-1],
        lambda value: repr(value)[1:-1],
        lambda value: base64.b64encode(value.encode()).decode().rstrip("="),
    ],
)
def test_a_variable_is_known_in_each_spelling(mask, monkeypatch, spell):
    monkeypatch.setenv("DB_PASSWORD", ODD)
    assert mask(f"got {spell(ODD)} here") == "got *** here"


def test_a_secret_inside_a_variable_or_an_argument_is_known_elsewhere(mask, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", f"https://me:{X}@index.invalid")
    monkeypatch.setattr(sys, "argv", ["pytest", "--api-key", make_secret(20, 1)])
    assert mask(f"{X} and {make_secret(20, 1)}") == "*** and ***"


def test_what_unittest_leaves_of_a_long_value_goes(mask, monkeypatch):
    monkeypatch.setenv("CI_TOKEN", secret := make_secret(120))
    with pytest.raises(AssertionError) as raised:
        unittest.TestCase().assertEqual(secret, "x")  # noqa: PT009
    assert mask(str(raised.value)).startswith("'***' != 'x'\n- ***\n")


@pytest.mark.parametrize("separator", ["\n", "\\n", "\nE       ", "\n2026-01-01T00:00:00Z "])
def test_a_private_key_goes_line_by_line(mask, separator):
    edge = "-----{} RSA PRIVATE KEY-----".format
    lines = [
        edge("BEGIN"),
        make_secret(64, 1),
        make_secret(64, 2),
        "aB3x==",
        edge("END"),
        "FAILED a.py::b",
    ]
    expected = [lines[0], "***", "***", "***", *lines[4:]]
    assert mask(separator.join(lines)) == separator.join(expected)


def test_no_cut_leaves_a_part():
    for indent in range(60, 100):
        text = "." * indent + f" ghp_{X} " + "-" * 9000 + f" ghp_{X} " + "." * indent
        kept = shorten(text, 200) + fit_on_line(text, 100) + fit_on_line(" " * 300 + text, 100)
        assert X[:4] not in kept
        assert X[-4:] not in kept


def test_arguments():
    given = ["-k", "token", "--api-key", X, f"--password={ODD}", "--max-tokens", "12345678", "a.py"]
    assert mask_arguments(given) == [*given[:3], "***", "--password=***", *given[5:]]
    assert not any(map(is_secret_name, ["key", "tokenizer", "--max-tokens", "OLDPWD"]))


def test_ids_stay_apart_in_any_order():
    ids = [f"t[ghp_{make_secret(36, seed)}]" for seed in range(3)]
    assert sorted(mask_ids([*ids, "t[a]"]).values()) == ["t[***1]", "t[***2]", "t[***3]"]
    assert mask_ids(ids) == mask_ids(reversed(ids))
    assert mask_ids(ids[:1]) == {ids[0]: "t[***]"}
