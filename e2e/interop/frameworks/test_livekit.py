import json
import unittest
from types import SimpleNamespace
from unittest import mock

from common import ASKED, DENIED, REPLACED, STARTED, client, pay, person, refunded, until
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, Agent, AgentSession, RunContext, function_tool, llm

from argseal.livekit import guarded


@function_tool()
@guarded(client, user=lambda context: context.userdata.user_id)
async def refund(context: RunContext, order: str, amount: float) -> str:
    """Refund an order."""
    return pay(order, amount)


class ScriptedStream(llm.LLMStream):
    async def _run(self) -> None:
        last = self.chat_ctx.items[-1]
        delta = llm.ChoiceDelta(role="assistant", content="Noted.")
        if last.type == "message" and last.role == "user":
            calls = [
                llm.FunctionToolCall(
                    name="refund", call_id=call_id, arguments=json.dumps({"order": order, "amount": 5})
                )
                for call_id, order in json.loads(last.text_content).items()
            ]
            delta = llm.ChoiceDelta(role="assistant", tool_calls=calls)
        self._event_ch.send_nowait(llm.ChatChunk(id="chunk", delta=delta))


class ScriptedModel(llm.LLM):
    """Makes the calls that the user's message lists, as call ids and orders."""

    def chat(self, *, chat_ctx, tools=None, **_):
        return ScriptedStream(self, chat_ctx=chat_ctx, tools=tools or [], conn_options=DEFAULT_API_CONNECT_OPTIONS)


class Test(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        refunded.clear()
        self.session = AgentSession(
            llm=ScriptedModel(),
            vad=None,
            turn_handling={"turn_detection": "manual"},
            userdata=SimpleNamespace(user_id="u1"),
        )
        self.agent = Agent(instructions="Refund orders.", tools=[refund])
        await self.session.start(self.agent, record=False)
        self.addAsyncCleanup(self.session.aclose)

    def call(self, **orders):
        self.session.generate_reply(user_input=json.dumps(orders))

    async def asked(self, count):
        await until(
            lambda: sum(getattr(item, "text_content", "") == ASKED for item in self.session.history.items) >= count
        )

    async def outputs(self, count):
        def found():
            return sorted(item.output for item in self.agent.chat_ctx.items if item.type == "function_call_output")

        await until(lambda: len(found()) >= count)
        return found()

    async def test_an_approved_call_runs_and_a_replay_does_not(self):
        self.call(first="A1")
        await self.asked(1)
        self.assertEqual(refunded, [])
        await person("approve")
        self.assertEqual(await self.outputs(1), ["Refunded 5 on order A1."])
        call = llm.FunctionCall(call_id="first", name="refund", arguments="{}")
        replay = RunContext(session=self.session, speech_handle=self.session.say("One moment."), function_call=call)
        self.assertEqual(await refund(replay, "A1", 5), STARTED)
        self.assertEqual(refunded, ["A1"])

    async def test_a_denied_call_does_not_run(self):
        self.call(first="B1")
        await person("deny")
        self.assertEqual((await self.outputs(1), refunded), ([DENIED], []))

    async def test_a_repeat_after_an_interruption_runs_once_on_one_prompt(self):
        before = int(await person("prompts"))
        self.call(first="C1")
        await self.asked(1)
        self.session.interrupt()
        self.call(repeat="C1")
        await self.asked(2)
        await person("approve")
        self.assertEqual(await self.outputs(2), ["Refunded 5 on order C1.", STARTED])
        self.assertEqual((refunded, int(await person("prompts"))), (["C1"], before + 1))

    async def test_a_correction_replaces_a_call_but_calls_made_together_both_run(self):
        self.call(wrong="D0")
        await self.asked(1)
        await person("ignore")
        self.session.interrupt()
        self.call(one="D1", other="D2")
        await self.asked(3)
        await person("approve")
        await person("approve")
        self.assertEqual(await self.outputs(3), ["Refunded 5 on order D1.", "Refunded 5 on order D2.", REPLACED])

    async def test_a_model_with_no_separate_voice_is_told_to_say_it(self):
        with (
            mock.patch.object(self.session, "say", side_effect=RuntimeError("no TTS model")),
            mock.patch.object(self.session, "generate_reply", wraps=self.session.generate_reply) as replies,
        ):
            self.call(first="E1")
            await person("approve")
            self.assertEqual(await self.outputs(1), ["Refunded 5 on order E1."])
        self.assertIn(ASKED, replies.call_args.kwargs["instructions"])
