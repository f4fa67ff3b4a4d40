import pytest

from kata.events.faults import is_error_body, is_outage, retry_after


@pytest.mark.parametrize(
    ("said", "outage"),
    [
        ("curl: (52) Empty reply from server", True),
        ("curl: (22) The requested URL returned error: 503", True),
        ("fatal: unable to access 'x': Could not resolve host: example.com", True),
        ("connect ECONNREFUSED", True),
        ("API rate limit exceeded", True),
        ("curl: (22) The requested URL returned error: 404", False),
        ("503 tests ran, 2 failed", False),
        ("Permission denied", False),
        ('the server answered: {"detail": "Something went wrong"}', True),
        ('the server answered: {"message": "Bad credentials"}', False),
    ],
)
def test_outage_is_told_from_other_failures(said, outage):
    assert is_outage(said) is outage


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        ("Retry-After: 7", 7),
        ('{\\"retry_after\\": 1.5}', 1.5),
        ("try again in 2 min", 120),
        ("Retry-After: Wed, 21 Oct 2026 07:28:00 GMT", 60),
        ("", 0),
    ],
)
def test_wait_is_read_from_a_header_or_a_body(said, seconds):
    assert retry_after(said) == seconds


@pytest.mark.parametrize(
    ("body", "is_error"),
    [
        ({"message": "Too many requests", "retry_after": 30}, True),
        ({"detail": "Something went wrong"}, True),
        ({"message": "Not Found", "documentation_url": "x"}, True),
        ({"data": None, "errors": [{"message": "no"}]}, True),
        ({"ok": False}, True),
        ("<html><head><title>502 Bad Gateway</title>", True),
        ("HTTP/1.1 429 Too Many Requests\r\nRetry-After: 3\r\n\r\nslow down", True),
        ("HTTP/1.1 503 Service Unavailable\r\nServer: x", False),
        ("error code: 502", True),
        ("Rate limit exceeded, slow down", True),
        ("Error count: 0", False),
        ({"message": "Created"}, False),
        ({"id": 4, "message": "The backup timed out"}, False),
        ({"errors": 0, "error": None}, False),
        ("Not found in the usual places, but here it is", False),
    ],
)
def test_error_is_told_from_an_answer(body, is_error):
    assert is_error_body(body) is is_error
