import pydantic_ai
import pytest
from pydantic import BaseModel
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from failmem.integrations import MemoryCapability
from tests.e2e.packages.frameworks.drivers import function_model
from tests.e2e.packages.frameworks.test_every_framework import SLIP, bash, teach
from tests.support import stored


def run(memory, calls, tool, **options):
    requests = []
    model, capabilities = function_model(calls, requests), [MemoryCapability(memory)]
    agent = pydantic_ai.Agent(model, tools=[tool], capabilities=capabilities, **options)
    return agent.run_sync("go"), requests


def book(day: str) -> str:
    if not day[0].isdigit():
        raise pydantic_ai.ModelRetry(f"invalid day {day}: expected an ISO date")
    return "booked"


def test_a_retry_is_a_failure(memory):
    run(memory, [("book", {"day": "Tuesday"}), ("book", {"day": "2027-01-05"})], book)
    _, (request,) = run(memory, [], book)
    assert "day: iso-date" in request and "Tuesday" not in request


def test_the_last_retry_is_learned_with_its_own_cause(memory, home):
    with pytest.raises(pydantic_ai.UnexpectedModelBehavior):
        run(memory, [("book", {"day": "Tuesday"})] * 2, book, retries=1)
    assert [failure["data"]["excerpt"] for failure in stored(home, "failure")] == [
        "Error: invalid day <day>: expected an ISO date"
    ] * 2


def test_arguments_that_are_not_json_are_a_failure(memory, home):
    run(memory, [("book", '{"day": Tuesday')], book)
    (failure,) = stored(home, "failure")
    assert "Tuesday" not in str(failure)


def test_a_call_that_waits_for_approval_is_no_failure(memory, home):
    def refund(amount: int) -> str:
        raise pydantic_ai.ApprovalRequired

    output_type = [str, pydantic_ai.DeferredToolRequests]
    result, _ = run(memory, [("refund", {"amount": 5})], refund, output_type=output_type)
    assert result.output.approvals
    assert stored(home, "failure", "success") == []


class Answer(BaseModel):
    request: int


def test_advice_adds_no_request_after_the_final_result(memory, home):
    def respond(messages, info):
        requests.append(messages)
        final = ToolCallPart("final_result", {"request": len(requests)})
        return ModelResponse([ToolCallPart(*SLIP), final] if len(requests) == 1 else [final])

    teach(memory)
    requests = []
    agent = pydantic_ai.Agent(
        FunctionModel(respond),
        tools=[bash],
        output_type=Answer,
        end_strategy="exhaustive",
        capabilities=[MemoryCapability(memory)],
    )
    assert agent.run_sync("go").output == Answer(request=1)
    assert len(requests) == 1
    assert stored(home, "decision")[-1]["data"]["event"] == "after"


def test_advice_stays_in_the_history_once(memory):
    teach(memory)
    result, requests = run(memory, [SLIP, ("bash", {"command": "true"})], bash)
    assert [request.count("⚠️") for request in requests] == [1, 2, 2]
    assert len(result.new_messages()) == 6
