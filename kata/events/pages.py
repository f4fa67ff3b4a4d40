"""Lists that go on: telling that one does, asking for its next page, and joining the pages."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from .. import effects, shell
from ..model.history import Args, Json
from ..model.spec import Paging

# Field names, without their case, underscores and hyphens.
_MORE = ("hasmore", "hasnext", "hasnextpage", "more", "moreavailable", "truncated", "istruncated")
_CURSORS = (
    *("nextcursor", "nextpagetoken", "nexttoken", "continuationtoken", "nextpage", "nextoffset"),
    *("nexturl", "nextpageurl", "nextlink", "@odata.nextlink", "next"),
)
_TOTALS = ("totalcount", "totalresults", "totalitems", "totalrecords")
_PAGES = ("totalpages", "pages", "pagecount", "lastpage")
_LIMITS = ("limit", "perpage", "pagesize", "maxresults")
_LIMIT_IN_TEXT = re.compile(r"(?:[?&]|--)(?:limit|per.?page|page.?size|max.?results)[= ](\d{1,6})")
_LINK = re.compile(r'^[Ll]ink: <.{1,2000}>; rel="next"', re.MULTILINE)
_SHOWING = re.compile(r"^\W{0,3}[Ss]howing (?:\d+-|first )?(\d{1,9}) of (\d{1,9})\b", re.MULTILINE)
_URL = re.compile(r"https?://[^\s#]+")
_DEEPEST = 4  # levels of objects, in which a page's fields are sought
_ARGUMENT_CHARS = 4000  # that are searched for a limit or a cursor


class More(NamedTuple):
    """The list goes on. `cursor` leads to the next page, where the result gives one."""

    cursor: Json = None


def more_in(document: Json, args: Args) -> More | None:
    """Say what follows a page: by its own word, else by its totals, else by whether it is full."""
    if isinstance(document, str):
        shown = _SHOWING.search(document)
        is_part = shown and int(shown[1]) < int(shown[2])
        return More() if is_part or _LINK.search(document) else None
    objects = list(_objects(document))
    fields = {_folded(key): value for one in reversed(objects) for key, value in one.items()}
    lists = [value for one in objects for value in one.values() if isinstance(value, list)]
    items = document if isinstance(document, list) else max(lists, key=len, default=None)
    if items is None:
        return None
    cursors = [_cursor(key, fields[key], fields) for key in _CURSORS if key in fields]
    cursor = next(filter(None, cursors), None)
    claims = [fields[key] for key in _MORE if isinstance(fields.get(key), bool)]  # that it goes on
    if isinstance(fields.get("islast"), bool):
        claims.append(not fields["islast"])
    page, pages = _whole(fields, "page", "currentpage"), _whole(fields, *_PAGES)
    if page is not None and pages is not None:
        claims.append(page < pages)
        cursor = cursor or page + 1
    if any(claims):
        last = items[-1].get("id") if items and isinstance(items[-1], dict) else None
        return More(cursor or fields.get("endcursor") or fields.get("cursor") or last)
    if claims or cursors:
        return More(cursor) if cursor and not claims else None
    return _by_count(items, fields, args)


def _by_count(items: list[Json], fields: Args, args: Args) -> More | None:
    """Say what follows a page that does not tell: by its total, else by whether it is full."""
    names = (*_TOTALS, "total") if _counts(fields, items) else _TOTALS
    if (total := _whole(fields, *names)) is not None:
        reached = (_whole(fields, "offset", "startat") or 0) + len(items)
        return More(reached) if reached < total else None
    return More() if items and len(items) == _limit(args) else None


def _counts(fields: Args, items: list[Json]) -> bool:
    """Say whether `total` counts items. In an order, say, it is the sum of their prices."""
    if any(key in fields for key in (*_LIMITS, "offset", "startat", "page")):
        return True
    is_bare = len(fields.keys() - {"total"}) == 1  # it has only the list beside the total
    if not (is_bare and items and isinstance(items[0], dict)):
        return False
    return not any(
        type(v) in (int, float) for k, v in items[0].items() if k not in ("id", "number")
    )


def _objects(value: Json, depth: int = 0) -> Iterator[dict[str, Json]]:
    if isinstance(value, dict) and depth < _DEEPEST:
        yield value
        for inner in value.values():
            yield from _objects(inner, depth + 1)


def _folded(key: str) -> str:
    return key.lower().replace("_", "").replace("-", "")


def _whole(fields: Args, *keys: str) -> int | None:
    """Return the first of these fields that is a whole number."""
    return next((fields[key] for key in keys if type(fields.get(key)) is int), None)


def _cursor(key: str, value: Json, fields: Args) -> Json:
    """Return the page's cursor. A bare `next` may be anything, so only an address counts."""
    value = value.get("href") if isinstance(value, dict) else value
    if key == "next" and "previous" not in fields and not re.match("https?://|/.*=", str(value)):
        return None
    return value if isinstance(value, str | int) else None


def _limit(args: Args) -> int | None:
    """Return how many items the call asked for, if it said."""
    named = _whole({_folded(key): value for key, value in args.items()}, *_LIMITS)
    written = _LIMIT_IN_TEXT.search(
        str(args.get("command") or args.get("url") or "")[:_ARGUMENT_CHARS]
    )
    return int(written[1]) if written and named is None else named


def next_page(tool: str, args: Args, paging: Paging, cursor: Json) -> Args | None:
    """Return the call for the page at the cursor, or None if the call has no place for one."""
    name = effects.shell_argument(tool)
    if paging.place == "argument":
        is_code = paging.name == name or paging.name in effects.code_arguments(tool)
        return None if is_code else {**args, paging.name: cursor}
    if name is None:
        moved = {key: _address(value, paging, str(cursor)) for key, value in args.items()}
        return next(({**args, key: url} for key, url in moved.items() if url), None)
    command = str(args.get(name, ""))
    for word in shell.words(command):
        if word.literal and (url := _address(word.value, paging, str(cursor))):
            return {**args, name: command[: word.start] + shlex.quote(url) + command[word.end :]}
    if paging.place != "option":
        return None
    try:
        return {**args, name: shell.fill([f"{command} {paging.name} ", shell.Hole(str(cursor))])}
    except shell.UnsafeValueError:
        return None


def _address(url: Json, paging: Paging, cursor: str) -> str | None:
    """Return the address of the page at the cursor, or None if the value is no address."""
    if paging.place == "option" or not isinstance(url, str) or not _URL.fullmatch(url):
        return None
    if paging.place == "url":  # never to another server, which would get the call's credentials
        site = "/".join(url.split("?")[0].split("/")[:3])
        return site + cursor.removeprefix(site) if cursor.startswith((f"{site}/", "/")) else None
    base, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and pair.partition("=")[0] != paging.name]
    return f"{base}?" + "&".join([*kept, f"{paging.name}={quote(cursor, safe='')}"])


def pagings(args: Args) -> Iterator[Paging]:
    """Yield each way in which these arguments might carry a cursor."""
    for name, value in args.items():
        yield Paging("argument", name)
        text = value[:_ARGUMENT_CHARS] if isinstance(value, str) else ""
        yield from (Paging("query", key) for key in re.findall(r"[?&]([\w$.-]{1,64})=", text))
        yield from (Paging("option", key) for key in re.findall(r" (--?[\w-]{1,60})", text))
    yield Paging("url")


def joined(earlier: Json, later: Json) -> Json:
    """Return one page with the items of both. Its other fields are the later page's."""
    if isinstance(earlier, list) and isinstance(later, list):
        return earlier + later
    if isinstance(earlier, dict) and isinstance(later, dict):
        lists = {key: value for key, value in earlier.items() if isinstance(value, list)}
        both = {**lists, **{key: joined(earlier.get(key), v) for key, v in later.items()}}
        return both | {key: 0 for key in ("offset", "startAt") if type(both.get(key)) is int}
    if isinstance(earlier, str) and isinstance(later, str) and later.startswith(("{", "[")):
        try:
            return json.dumps(joined(json.loads(earlier), json.loads(later)), ensure_ascii=False)
        except (ValueError, RecursionError):
            return later
    return later
