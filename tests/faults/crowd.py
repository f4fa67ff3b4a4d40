"""One of several processes that record, mine and approve in the same profile: crowd.py HOME DIR"""

import json
import sys
from pathlib import Path

from routines import find_todo

from scripts.standin import StandIn

with StandIn(Path(sys.argv[1]), Path(sys.argv[2])) as host:
    print("ready", flush=True)
    input()
    answers = []
    for topic in ("auth", "cache", "retry", "tax"):
        host.converse(f"Find the {topic} TODO", find_todo(topic))
        answers += [host.shell(*words) for words in (["mine"], ["approve", "1"])]
print(json.dumps(answers))
