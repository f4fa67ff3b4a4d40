import json

import pytest

from kata.events.paged import unpaged
from kata.events.pages import More, more_in, next_page
from kata.model.history import Call
from kata.model.spec import Paging

ITEMS = [{"id": "a"}, {"id": "b"}]
SITE = "https://example.com"


@pytest.mark.parametrize(
    ("fields", "more"),
    [
        ({}, None),
        ({"has_more": True, "next_cursor": "c"}, More("c")),
        ({"has_more": False, "next_cursor": "c"}, None),
        ({"has_more": True}, More("b")),
        ({"nextPageToken": "c"}, More("c")),
        ({"nextPageToken": ""}, None),
        ({"pageInfo": {"hasNextPage": True, "endCursor": "c"}}, More("c")),
        ({"links": {"next": f"{SITE}/2"}}, More(f"{SITE}/2")),
        ({"next": "1.2.0-beta"}, None),
        ({"page": 1, "total_pages": 2}, More(2)),
        ({"page": 2, "total_pages": 2}, None),
        ({"total_count": 3}, More(2)),
        ({"total_count": 2}, None),
        ({"total": 3}, More(2)),
        ({"total": 99, "id": "order"}, None),
        ({"total": 99, "items": [{"id": "a", "price": 99}]}, None),
        ({"total": 3, "offset": 0}, More(2)),
    ],
)
def test_page_says_whether_the_list_goes_on(fields, more):
    assert more_in({"items": ITEMS, **fields}, {}) == more


@pytest.mark.parametrize(
    ("text", "more"),
    [
        ("Showing 2 of 14 issues\na\nb", More()),
        ("Showing 2 of 2 issues\na\nb", None),
        (f'HTTP/2 200\r\nlink: <{SITE}/2>; rel="next"\r\n\r\n[]', More()),
    ],
)
def test_text_says_whether_the_list_goes_on(text, more):
    assert more_in(text, {}) == more


@pytest.mark.parametrize(
    ("args", "more"),
    [({"limit": 2}, More()), ({"limit": 3}, None), ({"command": "gh pr list --limit 2"}, More())],
)
def test_full_page_may_go_on(args, more):
    assert more_in(ITEMS, args) == more


@pytest.mark.parametrize(
    ("paging", "cursor", "command"),
    [
        (Paging("query", "after"), "a&b c", f"curl -s '{SITE}/o?n=1&after=a%26b%20c'"),
        (Paging("query", "n"), 2, f"curl -s '{SITE}/o?n=2'"),
        (Paging("url"), "/o?p=2", f"curl -s '{SITE}/o?p=2'"),
        (Paging("url"), f"{SITE}.example.org/o", None),
        (Paging("option", "--after"), "$(date)", f"curl -s '{SITE}/o?n=1' --after '$(date)'"),
        (Paging("argument", "command"), "date", None),
    ],
)
def test_cursor_stays_one_value_and_on_its_server(paging, cursor, command):
    args = next_page("terminal", {"command": f"curl -s '{SITE}/o?n=1'"}, paging, cursor)
    assert args == (command and {"command": command})


def fetched(query, ids, cursor):
    page = json.dumps({"output": json.dumps({"ids": ids, "next_cursor": cursor}), "exit_code": 0})
    return Call(query, "terminal", {"command": f'curl -s "{SITE}/o{query}"'}, page, True, query)


def test_calls_that_follow_a_cursor_are_one_call_with_every_item():
    pages = fetched("", [1], "x"), fetched("?from=x", [2], "y"), fetched("?from=y", [3], None)
    other = fetched("?from=z", [9], None)
    one, two = unpaged([*pages, other])
    assert (one.args, one.paging, one.pages) == (pages[0].args, Paging("query", "from"), pages)
    assert (json.loads(json.loads(one.result)["output"])["ids"], two) == ([1, 2, 3], other)
