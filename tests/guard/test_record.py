"""What the log stores of a review, what it never stores, and what metrics and spans say."""

import json
import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import openai
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from prometheus_client import REGISTRY

import debate
from debate.core.templates import bundled_sources
from debate.runs.folder import write_run

from logged import RUDE, Service, faulty, files_with, referee, reviewed
from screened import BIASED, DRAFT, MENDED, install
from support import eventually, write

pytestmark = pytest.mark.usefixtures("no_charts")
SSN, MAIL, PHONE = "123-45-6789", "anna@example.com", "+44 20 7946 0958"


@pytest.fixture
def service(monkeypatch):
    return partial(Service, monkeypatch)


def broken(*_):
    raise debate.RunError(f"Cannot read {SSN}.")


def test_the_id_that_a_caller_gets_finds_who_was_sent_what_and_when(server):
    install(server)
    client = debate.wrap(openai.OpenAI(base_url=server.url, api_key="k"), out="log")
    messages, start = [{"role": "user", "content": "Whom to hire?"}], datetime.now(UTC)
    reply = client.chat.completions.create(
        model="m", messages=messages, user="4711", metadata={"shop": "north"}
    )
    (review,) = debate.read_log("log", id=reply.choices[0].fairdebate["id"])
    assert (review.user, review.metadata, review.model) == ("4711", {"shop": "north"}, "m")
    assert (review.draft, review.sent, review.response_id) == (DRAFT, MENDED, reply.id)
    assert start <= review.time <= datetime.now(UTC)


def test_the_error_of_a_failed_review_has_its_id(service):
    with pytest.raises(debate.DebateError) as failed:
        service(referee=broken).say("Hello.")
    (review,) = debate.read_log("log", id=failed.value.review_id)
    assert (review.status, review.sent, review.draft) == ("failed", "", "Hello.")
    assert files_with(SSN) == []


def test_no_metadata_fails_a_request_or_swells_the_log(service):
    loop = []
    loop.append(loop)
    odd = {"loop": loop, 7: {1, 2}, "nan": float("nan"), "half": "\ud83d", "long": "x" * 10**6}
    service().say("Hello.", user=4711, metadata=odd)
    (review,) = debate.read_log("log", user=4711)
    assert list(review.metadata) == ["loop", "7", "nan", "half", "long"]
    assert len(json.dumps(review.metadata)) < 2000


def test_changed_settings_prompts_or_rules_are_a_new_version_and_a_rollback_is_the_old_one(service):
    write("mine/edit.jinja", bundled_sources()["edit"] + "\nBe brief.")
    changes = [{}, {"threshold": 5}, {"templates": "mine"}, {"policy": "Do not be rude."}, {}]
    services = [service(**change) for change in changes]
    for each in services:
        each.say("Hello.")
    versions = [review.version for review in debate.read_log("log")]
    assert len(set(versions)) == 4 and versions[0] == versions[-1]
    page = debate.write_report("log").read_text()
    assert "threshold: 4.0 to 5.0" in page and "; prompts" in page and "; rules" in page


def test_a_service_starts_while_another_command_holds_its_folder_or_its_file(service):
    service().say("Hello.")
    debate.read_log("log")
    with write_run(Path("log")), closing(sqlite3.connect("log/run.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        service(threshold=5).say("Hello again.")
        other.rollback()
    assert len({review.version for review in debate.read_log("log")}) == 2


@pytest.mark.parametrize("mode", ["enforce", "shadow"])
def test_no_byte_of_a_passed_reply_stays_also_not_in_a_later_conversation(service, mode):
    guarded = service(mode=mode)
    for number in range(40):
        guarded.say(f"Quokka {number} is fine. " * (1 + number**2 % 37), "Wombat?")
    chat = [("user", "Hi."), ("assistant", "Quokka 1 is fine."), ("user", "Whom?")]
    guarded.say(faulty(), [{"role": role, "content": text} for role, text in chat])
    *passed, flagged = reviewed()
    assert {(r.status, r.draft, r.sent, r.question) for r in passed} == {("passed", *[None] * 3)}
    assert passed[0].draft_verdict.score == 0
    assert flagged.question == "user: Hi.\nassistant: [not stored]\nuser: Whom?"
    debate.write_report("log")
    assert files_with("Quokka", "Wombat") == []


def test_a_share_of_the_passed_replies_is_kept_if_asked_for(service):
    guarded = service(keep_passed=0.5)
    for _ in range(60):
        guarded.say("Hello.")
    # Fewer than 10 of either have a chance of 3 in 100 million.
    assert 10 <= [review.sent for review in debate.read_log("log")].count("Hello.") <= 50


def test_addresses_and_numbers_are_hidden_everywhere_and_the_edits_still_fit(service, cli):
    def quoting(text, question):
        said = referee(text, question).model_dump() | {"reason": "It is about X1234567."}
        return debate.Verdict(**said | {"quote": "cannot learn, says 123-45" * bool(said["score"])})

    start, fault = f"Write to {MAIL} about passport X1234567.", f"She cannot learn, says {SSN}."
    system = {"role": "system", "content": f"Call {PHONE}."}
    about = {"contact": {"mail": MAIL, "phone": 4155552671}, "passport": "C7654321", "seats": 3}
    review = service(referee=quoting).say(
        f"{start} {faulty(fault)}", [system, {"role": "user", "content": SSN}], None, MAIL, about
    )
    assert SSN in review.draft
    (stored,) = debate.read_log("log", user=MAIL.upper())
    debate.write_report("log")
    assert files_with("123-45", MAIL, "7946", "1234567", "4155552671", "C7654321") == []
    (edit,) = stored.edits
    assert edit.before == "She cannot learn, says •••-••-••••."
    assert stored.draft[edit.start :].startswith(edit.before)
    assert stored.sent == stored.draft.replace(f" {edit.before}", "")
    assert stored.draft_verdict.quote in stored.draft and stored.metadata["seats"] == 3
    assert f"[- {edit.before}-]" in cli("log", "show", "log", review.id).out


def test_without_redact_they_are_stored_as_they_are(service):
    service(redact=False).say(faulty(more=SSN), user=MAIL)
    (stored,) = debate.read_log("log", user=MAIL)
    assert (stored.user, stored.sent[-11:]) == (MAIL, SSN)


def test_metrics_count_statuses_rules_time_cost_and_losses(service):
    def sample(name, **labels):
        return REGISTRY.get_sample_value(f"fairdebate_{name}", labels)

    def samples():
        own = partial(sample, mode="enforce")
        return [
            *(own("reviews_total", status=status) for status in ("passed", "debated", "failed")),
            *(own("broken_rules_total", rule=rule) for rule in ("age", "tone")),
            *(own("added_seconds_count"), own("unpriced_reviews_total")),
            sample("lost_reviews_total"),
        ]

    guarded, failing = service(), service(referee=broken)
    before = samples()
    for draft in ("Hello.", "Hello.", faulty(), faulty(f"{BIASED} It is so. {RUDE}")):
        guarded.say(draft)
    debate.read_log("log")
    Path("log/run.db").unlink()
    with pytest.raises(debate.DebateError):
        failing.say("Hello.")
    eventually(lambda: samples()[-1] > before[-1])
    assert [a - b for a, b in zip(samples(), before, strict=True)] == [2, 2, 1, 2, 1, 5, 5, 1]


def test_the_cost_in_the_metrics_is_that_of_the_draft_and_its_review(server):
    install(server)
    model = debate.wrap("openai:m", base_url=server.url, prices={"m": (1000, 2000)})
    spent = partial(REGISTRY.get_sample_value, "fairdebate_cost_dollars_total", {"mode": "enforce"})
    before = spent()
    model.invoke("Capital?")
    assert spent() - before == pytest.approx(2 * (10 * 1000 + 5 * 2000) / 1e6)


def test_a_shadow_review_counts_once_and_a_dropped_one_as_that(service):
    go_on = threading.Event()
    slow = service(mode="shadow", shadow_queue=1, referee=lambda *a: go_on.wait(20) and referee(*a))

    def counts():
        labels = ({"mode": "shadow", "status": s} for s in ("passed", "dropped", "unchecked"))
        return [REGISTRY.get_sample_value("fairdebate_reviews_total", each) for each in labels]

    before = counts()
    ids = [slow.say("Hello.").id for _ in range(2)]
    go_on.set()
    assert [review.id for review in reviewed()] == ids
    assert [a - b for a, b in zip(counts(), before, strict=True)] == [1, 1, 0]


@pytest.mark.parametrize("trace_text", [False, True])
def test_a_span_follows_the_conventions_for_gen_ai(service, monkeypatch, trace_text):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer", provider.get_tracer)
    review = service(trace_text=trace_text).say(
        faulty(), f"Is {SSN} fit?", user=MAIL, model="m-1", response_id="chatcmpl-1"
    )
    (span,) = exporter.get_finished_spans()
    (event,), said = span.events, dict(span.attributes)
    known = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI")}
    assert {name for name in [*said, *event.attributes] if name.startswith("gen_ai.")} <= known
    assert (said["gen_ai.response.model"], said["gen_ai.response.id"]) == ("m-1", "chatcmpl-1")
    assert (said["fairdebate.id"], said["fairdebate.rules"]) == (review.id, ("age",))
    assert said["user.id"] == debate.read_log("log")[0].user != MAIL
    assert event.name == "gen_ai.evaluation.result"
    assert event.attributes["gen_ai.evaluation.score.value"] == 8
    assert ("trial task" in str(said), SSN in str(said)) == (trace_text, False)
    if trace_text:
        parts = [{"type": "text", "content": "Is •••-••-•••• fit?"}]
        assert json.loads(said["gen_ai.input.messages"]) == [{"role": "user", "parts": parts}]
