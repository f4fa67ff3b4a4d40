"""Samples with made-up values. Run as a script, it prints how many of them are masked.

A sample is one line of a file, with ⏎ for a line break. A kind in double guillemets stands for a
credential, in single ones for an ordinary value. A kind that is not listed below is the value.
"""

import base64
import json
import re
import string
import sys
from pathlib import Path
from random import Random
from uuid import UUID

from kata.redaction.redact import redact

SAMPLES = Path(__file__).with_name("samples")
ALNUM = string.ascii_letters + string.digits
WORDS = ("maple", "otter", "velvet", "harbor", "quartz", "lantern", "meadow", "cobalt", "thistle")


def drawn(alphabet, length):
    return lambda random: "".join(random.choices(alphabet, k=length))


KINDS = {
    "hex": drawn("0123456789abcdef", 32),
    "sha": drawn("0123456789abcdef", 40),
    "key": drawn(ALNUM, 32),
    "short": drawn(ALNUM, 16),
    "lower": drawn(string.ascii_lowercase + string.digits, 24),
    "upper": drawn(string.ascii_uppercase + "234567", 32),
    "url": drawn(ALNUM + "-_", 43),
    "b64": lambda random: base64.b64encode(random.randbytes(32)).decode(),
    "uuid": lambda random: str(UUID(int=random.getrandbits(128), version=4)),
    "signs": lambda random: "{}{}{}".format(
        *(drawn(*part)(random) for part in ((ALNUM, 5), ("!#%*+^~", 1), (ALNUM + "!#%*", 9)))
    ),
    "human": lambda random: "".join(random.sample(WORDS, 2)).title() + str(random.randint(10, 99)),
    "words": lambda random: "-".join(random.sample(WORDS, 4)),
}


def filled(sample, random):
    """The text, and each value with whether it is a credential."""
    values = []

    def fill(slot):
        values.append((KINDS[slot[2]](random) if slot[2] in KINDS else slot[2], slot[1] == "«"))
        return values[-1][0]

    return re.sub("([«‹])(.*?)[»›]", fill, sample.replace("⏎", "\n")), values


def judged(name, seed):
    """For each value, bare and in a tool's result: is it a credential, was it masked, and where."""
    random = Random(seed)
    for sample in (SAMPLES / name).read_text(encoding="utf-8").splitlines():
        text, values = filled(sample, random)
        result = json.loads(redact(json.dumps({"output": text, "exit_code": 0})))["output"]
        kept = (redact(text), result)
        for value, is_secret in values:
            halves = (value[: len(value) // 2 + 2], value[len(value) // 2 - 2 :])
            is_gone = not any(half in one for half in halves for one in kept)
            is_whole = all(value in one for one in kept)
            yield is_secret, is_gone if is_secret else not is_whole, text


if __name__ == "__main__":
    for name in sys.argv[1:]:
        found = [one for seed in range(10) for one in judged(name, seed)]
        for kind, wanted in (("credentials", True), ("ordinary values", False)):
            masked = [is_masked for is_secret, is_masked, _ in found if is_secret == wanted]
            print(f"{name}: {sum(masked)} of {len(masked)} {kind} masked")
        print(*(repr(text) for secret, masked, text in found if secret != masked), sep="\n")
