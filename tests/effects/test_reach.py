import pytest

from kata.effects import Targets, is_remote, targets


def reach(command, **more):
    return targets("terminal", {"command": command, **more})


@pytest.mark.parametrize(
    ("command", "hosts"),
    [
        ("curl -H 'A: b' -o f https://API.Example.org:8443/x?u=//b.test", ("api.example.org",)),
        ("curl example.org/x --proxy b.test:3128", ("b.test", "example.org")),
        ("curl https://example.org:x@b.test/", ("b.test",)),
        ("curl 'https://example.org\\@b.test/'", ("b.test", "example.org")),
        ("curl 'https://example.org#@b.test'", ("example.org",)),
        ("wget 'http://[2001:db8::1]:80/'", ("2001:db8::1",)),
        ("ssh -p 22 -J b.test me@example.org ls", ("b.test", "example.org")),
        ("scp a me@example.org:b", ("example.org",)),
        ("rsync -a a/ example.org::module", ("example.org",)),
        ("git clone git@example.org:a/b.git", ("example.org",)),
        ("git push origin a:b", ()),
        ("psql -h example.org", ("example.org",)),
        ("pip install -i https://example.org/simple a", ("example.org",)),
        ("dig +short example.org MX", ("example.org",)),
        ("mail -s a@b.test ann@Example.org", ("example.org",)),
        ("sh -c 'echo $(curl example.org)'", ("example.org",)),
        ("h=example.org; curl https://$h/a", ("example.org",)),
        ("gh pr list", ()),
    ],
)
def test_a_command_names_the_hosts_that_it_contacts(command, hosts):
    assert (reach(command).hosts, reach(command).network) == (hosts, True)


@pytest.mark.parametrize(
    "command",
    ["echo https://example.org", "git commit -m https://example.org", "rsync a b", "pip show a"],
)
def test_a_local_command_uses_no_network(command):
    assert (reach(command).hosts, reach(command).network) == ((), False)


@pytest.mark.parametrize(
    ("command", "folders"),
    [
        ("cat a/b", ()),
        ("ls > out/../logs/a 2>/dev/null", ("logs",)),
        ("cd a && cd ../b && touch c/d", ("b/c",)),
        ("(cd a); touch b", (".",)),
        ("cp a/b ../../c/", ("../../c",)),
        ("mv a/b c/d", ("a", "c")),
        ('touch "$HOME/a/b" ~/../c', ("~/..", "~/a")),
        ("mkdir -p a/{b,c}", ("a/b", "a/c")),
        ("sed -i s/a/b/ src/a.py", ("src",)),
        ("tar -xf a.tar -C /opt/a", ("/opt/a",)),
        ("git -C app commit -m a", ("app",)),
        ("find logs -name '*.gz' -delete", ("logs",)),
        ("ssh example.org 'touch /a/b'", ()),
    ],
)
def test_a_command_names_the_folders_that_it_writes_in(command, folders):
    assert reach(command).folders == folders


def test_folders_start_from_the_working_folder():
    assert reach("touch ../a/b", workdir="/srv/app").folders == ("/srv/a",)


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("write_file", {"path": "a/../b/c", "content": "https://b.test"}, Targets((), ("b",))),
        ("patch", {"patch": "*** Move File: a/b -> c/d"}, Targets((), ("a", "c"))),
        ("search_files", {"pattern": "https://example.org"}, Targets()),
        ("web_search", {"query": "a"}, Targets(network=True)),
        ("web_extract", {"urls": ["Example.org/a"]}, Targets(("example.org",), (), True)),
        ("browser_navigate", {"url": "https:\\\\b.test"}, Targets(("b.test",), (), True)),
        (
            "mail",
            {"to": ["a@b.test"], "body": "c@d.test"},
            Targets(("b.test",), (), True, ("b.test",)),
        ),
        ("mcp_a_b", {"a": {"baseUrl": "b.test"}}, Targets(("b.test",), (), True)),
        ("other", {"count": float("nan")}, Targets()),
    ],
)
def test_other_tools_have_targets_too(tool, args, expected):
    assert targets(tool, args) == expected


def test_deeply_nested_arguments_are_searched():
    value = "b.test"
    for _ in range(10_000):
        value = [value]
    assert targets("other", {"url": value}).hosts == ("b.test",)


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("web_extract", {}, True),
        ("mcp_a_b", {}, True),
        ("terminal", {"command": "gh issue view 1 | head"}, True),
        ("terminal", {"command": "cat curl"}, False),
        ("read_file", {"path": "a"}, False),
    ],
)
def test_results_from_the_web_or_mcp_are_remote(tool, args, expected):
    assert is_remote(tool, args) is expected
