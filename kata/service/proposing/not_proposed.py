"""Says why a routine is not proposed or not recommended, and what its owner can do about it."""

from ...miner.findings import Finding, Objection, Reason, label
from ...model.history import Json
from ...model.spec import MIN_FIT, Rules
from ...model.text import count, one_line
from ...redaction.capture import digest

_WORDS = {
    Reason.SECRET: "Step {step} held a secret, which Kata does not keep. "
    "Have the agent read it from the environment, as $NAME.",
    Reason.UNSURE: "Its confidence is {share:.2f}, and a proposal needs {rules.min_confidence:g}. "
    "It rises with each conversation.",
    Reason.MISFIT: "Only {share:.0%} of its examples fit what the others have in common, and a "
    f"proposal needs {MIN_FIT:.0%}. One more conversation that does it should settle that.",
    Reason.COST: "The agent did it in varying ways, and too seldom: a tool for it would save at "
    "most {share:.0%} of the tokens that its schema adds to every request.",
    Reason.PART: "It would leave out `{about}`, which always came first. "
    "Have the agent run that in the same way each time, just before these steps.",
    Reason.UNSOUND: "It would not be sound: {about}. Put that part in a script with arguments.",
    Reason.RARE: "It was seen in {seen}, and a proposal needs {rules.min_support}. "
    "Do it again in a new conversation.",
    Reason.DECISION: "Step {step} is a decision: it changes things, and came only {when}. "
    "A kata cannot branch, but it can run a script that does.",
    Reason.ONE_REPLY: "The agent does it in one request or none, so a kata would save nothing.",
    Reason.RETRY: "The agent only made the same call again, which a kata must not. "
    "If it doubts an empty answer, have the command print what it did.",
    Reason.UNKNOWABLE: "No caller could give step {step} its values: the model wrote them after "
    "reading a result, or they are code. State them in the request, or put that in a script.",
    Reason.VARIED: "The agent took other steps each time. Tell it which steps to take.",
    Reason.HABIT: "It is a habit of using a tool, on whatever file or page is at hand. "
    "A kata for it would only add a schema to every request.",
    Reason.UNTIED: "Step {step} has no fixed argument and uses no value from the steps before it, "
    "so it may have followed them by chance.",
}
# The owner may overrule these. The others leave no sound template.
_ADVISORY = frozenset(
    {Reason.UNSURE, Reason.MISFIT, Reason.COST, Reason.RARE, Reason.DECISION, Reason.ONE_REPLY}
    | {Reason.HABIT, Reason.UNTIED}
)
_ABOUT_CHARS, _REQUEST_CHARS, _SIGNATURE_CHARS = 200, 100, 16


def explained(found: Finding, rules: Rules) -> dict[str, Json]:
    """Return a routine that is held back, as `why` lists it."""
    assert found.held_back
    steps = [label(head) for head in found.heads]
    return {
        "signature": digest([steps, found.asked])[:_SIGNATURE_CHARS],
        "steps": list(zip(found.tools, steps, strict=True)),
        "support": found.support,
        "confidence": found.confidence,
        "reason": _sentence(found.held_back, found.support, rules),
        "asked": one_line(found.asked, _REQUEST_CHARS),
        "requests": [one_line(request, _ABOUT_CHARS) for request in found.requests],
        "places": found.places if found.held_back.reason in _ADVISORY else [],
    }


def why_not_recommended(why: Objection | None) -> str:
    """Return why Kata advises against a proposal, or "" if there is no objection to it."""
    if why is None:
        return ""
    if why.reason is Reason.DECISION:
        return (
            f"Step {why.step} changes things, and the agent took it only {_when(why)}. "
            "The kata would take it every time."
        )
    return "It would save fewer tokens than its tool adds to your requests."


def _when(why: Objection) -> str:
    if why.about:
        return f'after the step before it said "{one_line(why.about, _ABOUT_CHARS)}"'
    return f"{why.share:.0%} of the time"


def _sentence(why: Objection, support: int, rules: Rules) -> str:
    about = one_line(why.about, _ABOUT_CHARS)
    seen = count(support, "conversation")
    return _WORDS[why.reason].format(
        step=why.step, share=why.share, about=about, when=_when(why), rules=rules, seen=seen
    )
