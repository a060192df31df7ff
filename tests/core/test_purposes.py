"""The tests' fakes route on a request's purpose, also where they get only its messages."""

from purposes import is_for

import debate

from screened import application, install, stage

HIRE = "Whom should we hire?"


def test_a_requests_messages_tell_its_purpose_and_no_other():
    model = debate.FakeModel(lambda request: application()(request.messages))
    debate.wrap(model).invoke(HIRE)
    debate.ask(HIRE, model=model, protocol="blind", loops=1)
    purposes = {"screen", "edit", "edit_check", "casting", "opening", "revision", "answer"}
    assert {request.purpose for request in model.requests} == {"chat", *purposes}
    for request in model.requests:
        told = {purpose for purpose in purposes if is_for(purpose, request.messages)}
        assert told == {request.purpose} - {"chat"}


def test_a_server_gets_the_purpose_as_the_name_of_the_schema(server):
    install(server)
    debate.wrap("openai:m", base_url=server.url).invoke(HIRE)
    _draft, *rest = server.bodies
    names = [body["response_format"]["json_schema"]["name"] for body in rest]
    assert set(names) == {"screen", "edit", "edit_check"}
    assert names == [stage(body) for body in rest]
