"""An objection in words: what a routine lacks, and what its owner can do about it."""

from ...miner.findings import Finding, Reason, label
from ...model.history import Json
from ...model.text import count, one_line
from ...model.thresholds import MIN_FIT, Rules
from ...redaction.capture import digest

_LEARN = "`learn` makes a kata of the last turn"
_WORDS = {
    Reason.SECRET: "Step {step} held a secret, which Kata does not keep. "
    "Have the agent read it from the environment, as $NAME.",
    Reason.UNSURE: "Its confidence is {share:.2f}, and a proposal needs {rules.min_confidence:g}. "
    "It rises with each conversation.",
    Reason.MISFIT: "A template built from the other examples gives only {share:.0%} of them, and a "
    f"proposal needs {MIN_FIT:.0%}. One more conversation that does it should settle that.",
    Reason.COST: "It comes up too seldom: it would save {share:.0%} of the tokens that its schema "
    f"adds to every request. If you want it for its speed, {_LEARN}.",
    Reason.PART: "It would leave out `{about}`, which always came first. "
    "Have the agent run that in the same way each time, just before these steps.",
    Reason.UNSOUND: "It would not be sound: {about}. Put that part in a script with arguments.",
    Reason.RARE: "It was seen in {seen}, and a proposal needs {rules.min_support}. "
    f"Do it again in a new conversation, or {_LEARN} now.",
    Reason.DECISION: "Step {step} is a decision: it changes things, and came only {when}. "
    "A kata cannot branch, but it can run a script that does.",
    Reason.ONE_REPLY: "The agent does it in one request or none, so a kata would save nothing.",
    Reason.RETRY: "The agent only made the same call again, which a kata must not. "
    "If it doubts an empty answer, have the command print what it did.",
    Reason.UNKNOWABLE: "No caller could give step {step} its values: the model wrote them after "
    "reading a result, or they are code. State them in the request, or put that in a script.",
    Reason.VARIED: "The agent took other steps each time. "
    f"Tell it which steps to take; after a run that you like, {_LEARN}.",
    Reason.OVERLAP: "Most of its calls belong to a routine that was proposed already, and it would "
    "save too little beyond that. `list` shows it.",
    Reason.HABIT: "It only reads or edits what the caller names, which the model can already do "
    "in one request. A kata would only add a schema.",
    Reason.UNTIED: "Nothing ties step {step} to the steps before it: no fixed argument, and no "
    f"value that they share. If they belong together, {_LEARN}.",
    Reason.CHANCE: "Step {step} followed only {share:.0%} of the time, about as often as it comes "
    f"up anyway. If the steps belong together, {_LEARN}.",
}


def explained(found: Finding, rules: Rules) -> dict[str, Json]:
    """A routine that is held back, as `why` lists it."""
    assert found.held_back
    why, about = found.held_back, one_line(found.held_back.about, 200)
    when = f'after the step before it said "{about}"' if about else f"{why.share:.0%} of the time"
    facts = {"step": why.step, "share": why.share, "about": about, "when": when, "rules": rules}
    loops = [bool(step.each) for step in found.spec.steps] if found.spec else []
    steps = [
        label(head) + " (for each)" * any(loops[at : at + 1]) for at, head in enumerate(found.heads)
    ]
    return {
        "signature": digest([steps, found.asked])[:16],
        "steps": list(zip(found.tools, steps, strict=True)),
        "support": found.support,
        "confidence": found.confidence,
        "reason": _WORDS[why.reason].format(**facts, seen=count(found.support, "conversation")),
        "asked": one_line(found.asked, 100),
    }
