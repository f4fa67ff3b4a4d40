"""Routines and kata files that several test modules use."""

import json

TOPICS = {"auth": "login.py", "cache": "store.py", "retry": "client.py", "tax": "my notes.md"}


def write_project(folder):
    (folder / "src").mkdir(exist_ok=True)
    for size, (topic, name) in enumerate(TOPICS.items(), 1):
        (folder / "src" / name).write_text(f"# TODO {topic}\n" + "pass\n" * size)


def find_todo(topic, root="src", **extra):
    """The spec's clean routine, as the model does it by hand."""
    path = f"{root}/{TOPICS[topic]}"
    return [
        ("search_files", {"pattern": f"TODO {topic}", "path": root}),
        ("read_file", {"path": path}),
        ("terminal", {"command": f"wc -l '{path}'", **extra}),
    ]


def shell(*parts):
    """A step of a kata file. Parts are command text, or expressions."""
    command = {"constant": parts[0]} if len(parts) == 1 else {"shell": list(parts)}
    return {"tool": "terminal", "args": {"command": command}}


def step(tool, **args):
    expressions = {k: v if isinstance(v, dict) else {"constant": v} for k, v in args.items()}
    return {"tool": tool, "args": expressions}


def kata_file(name, *steps, inputs=()):
    text = {"description": "Some text.", "schema": {"type": "string"}, "required": True}
    return {
        "kata_format": 1,
        "name": name,
        "description": f"Do the {name} routine.",
        "inputs": [{"name": one, **text} for one in inputs],
        "steps": list(steps),
    }


def chat_record(name, message, calls, **fields):
    """A conversation in chat format, from (tool, arguments, result) triples."""
    messages = [{"role": "user", "content": message}]
    for number, (tool, args, result) in enumerate(calls):
        function = {"name": tool, "arguments": json.dumps(args)}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        text = result if isinstance(result, str) else json.dumps(result)
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    return {"id": name, "messages": [*messages, {"role": "assistant", "content": "Done"}], **fields}


def order_record(number, **fields):
    """A routine of tools that no host has: a customer, and then that customer's order."""
    email, customer = f"buyer{number}@example.com", f"C{number}07"
    calls = [
        ("find_customer", {"email": email}, {"customer_id": customer}),
        ("list_orders", {"customer_id": customer}, {"latest": f"W{number}42"}),
        ("get_order", {"order_id": f"W{number}42"}, {"status": "shipped"}),
    ]
    return chat_record(f"order-{number}", f"Where is my order? I am {email}", calls, **fields)
