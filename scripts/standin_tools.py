"""The stand-in's tools. They work on real files, and answer in the shapes that Hermes's do."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = Any
Tool = tuple[Json, Callable[..., str]]


def tool(name: str, run: Callable[..., Json], *required: str, **optional: str) -> Tool:
    """`required` are text arguments; `optional` gives the others with their types."""
    kinds = dict.fromkeys(required, "string") | optional
    properties = {argument: {"type": kind} for argument, kind in kinds.items()}
    parameters = {"type": "object", "properties": properties, "required": list(required)}

    def handler(args: Json, **_: Any) -> str:
        try:
            result = run(**args)
        except OSError as error:
            result = {"error": str(error)}
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)

    return {"name": name, "description": name, "parameters": parameters}, handler


def tools(folder: Callable[[], Path], is_interrupted: Callable[[], bool]) -> dict[str, Tool]:
    def terminal(command: str, timeout: int = 180) -> Json:
        pipes: Json = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        with subprocess.Popen(["bash", "-c", command], cwd=folder(), **pipes) as process:
            while not is_interrupted():
                try:
                    output = process.communicate(timeout=0.05)[0].strip()
                except subprocess.TimeoutExpired:
                    continue
                return {"output": output, "exit_code": process.returncode, "error": None}
            process.kill()
        return {"output": "", "exit_code": 130, "error": None}

    def read_file(path: str) -> Json:
        lines = (folder() / path).read_text(encoding="utf-8").splitlines()
        content = "\n".join(f"{number}|{line}" for number, line in enumerate(lines, 1))
        return {"content": content, "total_lines": len(lines)}

    def write_file(path: str, content: str) -> Json:
        return {"bytes_written": (folder() / path).write_text(content, encoding="utf-8")}

    def search_files(pattern: str, path: str = ".") -> Json:
        matches = [
            {"path": file.relative_to(folder()).as_posix(), "line": number, "content": line}
            for file in sorted((folder() / path).rglob("*"))
            if file.is_file()
            for number, line in enumerate(file.read_text("utf-8", "replace").splitlines(), 1)
            if pattern in line
        ]
        return {"total_count": len(matches), **({"matches": matches} if matches else {})}

    made = [
        tool("terminal", terminal, "command", timeout="integer"),
        tool("read_file", read_file, "path"),
        tool("write_file", write_file, "path", "content"),
        tool("search_files", search_files, "pattern", path="string"),
    ]
    return {schema["name"]: (schema, handler) for schema, handler in made}
