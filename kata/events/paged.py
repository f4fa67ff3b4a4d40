"""The calls for the pages of one list, taken as one call."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields

from .. import effects, shell
from ..model.history import Args, Call, Json
from ..model.spec import Paging
from .pages import joined, next_page, pagings
from .results import Result, read_result


@dataclass(frozen=True, slots=True)
class Paged(Call):
    """The call for a list's first page, with the items of every page in its result."""

    paging: Paging | None = None
    pages: tuple[Call, ...] = ()  # as they were made


def cursor_in(tool: str, args: Args, text: str) -> Json:
    """Return what leads to the result's next page, or None."""
    return next((gap.cursor for gap in read_result(tool, args, text).gaps if gap.cursor), None)


def with_page(tool: str, so_far: str, page: str) -> str:
    """Return one result that holds the pages so far and the next one."""
    earlier, later = Result(so_far).raw, Result(page).raw
    both = joined(earlier, later)
    if tool == "read_file":
        # Hermes 0.19 ends a page with an empty row, under the number of the next page's first.
        rest, (head, _, last) = later.get("content", ""), earlier["content"].rpartition("\n")
        is_repeated = last.endswith("|") and rest.startswith(last)
        both["content"] = f"{head if is_repeated else earlier['content']}\n{rest}"
    return both if isinstance(both, str) else json.dumps(both, ensure_ascii=False)


def unpaged(calls: Sequence[Call]) -> list[Call]:
    """Return the calls, with each request for a further page folded into the first page's."""
    kept: list[Call] = []
    latest: dict[str, int] = {}  # by tool
    for call in calls:
        at = latest.get(call.tool)
        if at is not None and call.ok and (paged := _continued(kept[at], call)):
            kept[at] = paged
        else:
            latest[call.tool] = len(kept)
            kept.append(call)
    return kept


def _continued(first: Call, call: Call) -> Paged | None:
    """Return the two calls as one, if the second asks for the first's next page."""
    if call.tool == "read_file" or not first.ok or "[" not in first.result:
        return None
    if (cursor := cursor_in(first.tool, first.args, first.result)) is None:
        return None
    for paging in pagings(call.args):
        args = next_page(first.tool, first.args, paging, cursor)
        if args and _plain(call.tool, args) == _plain(call.tool, call.args):
            same = {field.name: getattr(first, field.name) for field in fields(Call)}
            same["result"] = with_page(call.tool, first.result, call.result)
            pages = first.pages if isinstance(first, Paged) else (first,)
            return Paged(**same, paging=paging, pages=(*pages, call))
    return None


def _plain(tool: str, args: Args) -> Args:
    """Return the arguments with a command as its words, so that quoting is no matter."""
    name = effects.shell_argument(tool)
    return {k: [w.value for w in shell.words(str(v))] if k == name else v for k, v in args.items()}
