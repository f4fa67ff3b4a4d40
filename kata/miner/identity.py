"""What a spec's steps run, and what its schema adds to every request."""

import json

from .. import effects
from ..events.chains import links
from ..model.history import Args
from ..model.run import StopError
from ..model.spec import Spec
from ..redaction.capture import digest
from ..templating.inputs import input_schema
from ..templating.rendering import preview_step

CHARS_PER_TOKEN = 4
_SIGNATURE_CHARS = 16
Head = tuple[str, ...]  # the tool, then whatever its command runs


def head_of(tool: str, args: Args) -> Head:
    """Return the call's tool, and then the programs that its command runs."""
    command = args.get(effects.shell_argument(tool) or "")
    if not isinstance(command, str):
        return (tool,)
    runs = [run for link in links(command) for run in link.symbol.split(" | ")]
    return (tool, *([run for run in runs if run != "cd"] or runs))


def step_heads(spec: Spec) -> list[Head]:
    heads = []
    for index, step in enumerate(spec.steps):
        try:
            heads.append(head_of(step.tool, preview_step(spec, index).args))
        except StopError:
            heads.append((step.tool,))
    return heads


def signature(spec: Spec) -> str:
    """Return a digest of what the spec always runs. Arguments and options may change."""
    always = (one for one, step in zip(step_heads(spec), spec.steps, strict=True) if not step.when)
    return digest([run for one in always for run in one[1:] or one])[:_SIGNATURE_CHARS]


def schema_tokens(spec: Spec) -> int:
    """Estimate what the kata's tool definition adds to every request."""
    tool = {"name": f"kata_{spec.name}", "description": spec.description}
    return len(json.dumps({**tool, "parameters": input_schema(spec)})) // CHARS_PER_TOKEN
