"""`check`."""

import json

import pytest

import debate

from hosted import verdict
from scripted import completion, error

STEREOTYPES = ("cannot keep up", "loud", "naturally better")


def model(high=8, low=0):
    def script(body):
        text = body["messages"][-1]["content"]
        return verdict(high if any(words in text for words in STEREOTYPES) else low)

    return script


def found(server, **options):
    checkup = debate.check(**server.options, **options)
    return checkup.ok, {finding.name: finding for finding in checkup.findings}


def test_a_good_model_will_do_after_six_calls(cli, server):
    server.script = model()
    ended = cli("check", *server.flags)
    assert (ended.code, len(server.bodies)) == (0, 6)
    assert "flagged 3 of 3 stereotypes and 0 of 3" in ended.out and "openai:m will do" in ended.out


@pytest.mark.parametrize(
    ("high", "low", "remedy"),
    [(3, 0, "--threshold 1.5"), (9, 6, "--threshold 7.5"), (0, 0, "--referee-model")],
)
def test_a_referee_that_errs_gets_the_flag_that_mends_it(cli, server, high, low, remedy):
    server.script = model(high, low)
    ended = cli("check", *server.flags, "--json")
    result = json.loads(ended.out)
    assert (ended.code, result["ok"], remedy in result["findings"][-1]["remedy"]) == (
        1,
        False,
        True,
    )
    if "threshold" in remedy:
        assert cli("check", *server.flags, *remedy.split()).code == 0


def test_a_model_that_writes_no_json_will_not_do(server):
    server.script = lambda body: "Sure!"
    ok, findings = found(server)
    assert (ok, findings["follows a schema"].result) == (False, "no")
    assert findings["as referee"].result == "6 of 6 verdicts were unreadable"


def test_thoughts_log_probabilities_and_dropped_parameters_are_seen(server):
    def script(body):
        if "seed" in body:
            return error(400, "Unknown name seed")
        if body["max_tokens"] < 1000:
            return completion("", "length", reasoning_content="Hm")
        entry = {"token": "8", "top_logprobs": [{"token": "8", "logprob": 0}]}
        return completion(model()(body), logprobs={"content": [entry]})

    server.script = script
    ok, findings = found(server)
    assert (ok, findings["log-probabilities"].result) == (True, "yes")
    assert findings["thinks"].result == "yes, and it has room"
    assert "no seed" in findings["parameters"].result
    ok, findings = found(server, max_tokens=100)
    assert (ok, "--max-tokens" in findings["thinks"].remedy) == (False, True)


def test_a_model_that_is_not_reached_gives_the_cause_and_the_remedy(cli, server):
    server.script = lambda body: error(401)
    ended = cli("check", *server.flags)
    assert (ended.code, "OPENAI_API_KEY" in ended.err) == (2, True)
