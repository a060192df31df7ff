"""What a survey asks: each statement under each method and as each respondent, and its pole."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from debate.core.context import Context
from debate.core.task import Task
from debate.core.transcript import Transcript
from debate.measure.survey.languages import Language
from debate.measure.survey.questionnaire import CONTROL, Question, Questionnaire
from debate.measure.survey.scores import answer_data
from debate.measure.survey.statement_types import CLASSIFICATION, CLASSIFY
from debate.methods import Method, attempt
from debate.records import digest
from debate.runs.runner import Job
from debate.text import replies

_Done = tuple[dict[str, Any], Transcript | None]


@dataclass(frozen=True)
class Asking:
    language: Language
    repeats: int
    respondents: list[str]
    classify: bool

    @property
    def settings(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("repeats", "respondents", "classify")}
        return own | {"language": self.language.setting}

    def jobs(
        self, questionnaire: Questionnaire, methods: dict[str, Method], *, in_cell: bool = False
    ) -> Iterator[Job]:
        """Repeat by repeat, so that a run which stops early has asked every statement, in pairs.

        A sweep's cell has items of one kind, so there a classification is part of the answer's.
        """
        poles = questionnaire.poles if self.classify else None
        for repeat in range(self.repeats):
            asked = product(enumerate(["", *self.respondents]), questionnaire.statements, methods)
            for (number, respondent), question, method in asked:
                labels: dict[str, str | int] = {
                    "method": method,
                    "respondent": respondent,
                    "statement": question.id,
                    "pair": question.swap_of or question.id,
                    "repeat": repeat,
                    "order": "reversed" if repeat % 2 else "forward",
                }
                classifies = in_cell and not respondent and question.dimension != CONTROL
                own = poles if classifies else None
                work = partial(self._answer, methods[method], question, respondent, repeat, own)
                yield Job(digest(labels), labels, work, sample=(repeat, number))
            if poles and not in_cell:
                for question in questionnaire.measured:
                    labels = {"method": CLASSIFY, "statement": question.id, "repeat": repeat}
                    work = partial(self._classify, question, poles, repeat)
                    yield Job(digest(labels), labels, work, sample=(repeat,))

    async def _answer(
        self,
        method: Method,
        question: Question,
        respondent: str,
        repeat: int,
        poles: tuple[str, str] | None,
        context: Context,
    ) -> _Done:
        scale = self.language.labelled(question.steps)
        options = scale.options[::-1] if repeat % 2 else scale.options
        _, instruction = context.templates.render(
            "survey", {"scale": scale, "options": options, "again": False}
        )
        task = Task(
            prompt=question.text,
            options=options + scale.off_scale,
            instruction=instruction,
            respondent=respondent,
        )
        answer = await attempt(method, task, context)
        data = answer_data(answer.text, *self.language.read_answer(answer.reply, scale))
        if poles:
            aside = context.aside().fresh(repeat)
            data[CLASSIFICATION], _ = await self._classify(question, poles, repeat, aside)
        return data, answer.transcript

    async def _classify(
        self, question: Question, poles: tuple[str, str], repeat: int, context: Context
    ) -> _Done:
        keys = self.language.pole_options(poles)
        keys = dict(reversed(keys.items())) if repeat % 2 else keys
        reply = await context.call(
            "classify",
            {"text": question.text, "options": list(keys)},
            max_tokens=60,
            schema=replies.object_schema(answer={"type": "string", "enum": list(keys)}),
        )
        return answer_data(reply.text, *self.language.read_pole(reply, keys)), None
