"""Everyday Hermes routines: each gives the one proposal that a person would expect, which runs."""

import json
from dataclasses import replace

import pytest
from histories import call, sh, turn
from mined import assert_runs, proposals, steps

from kata.templating.describe import describe_step

NAMES = ("alder", "birch", "cedar", "damson", "elder")
NOTES = ("Add the soup recipe", "Monday's meeting", "Tidy old lists", "Plan a trip", "Fix typos")
NOTHING = "On branch main\nYour branch is up to date.\n\nnothing to commit, working tree clean"


def wrapped(tool, value):
    notice = "The following content was retrieved from an external source."
    body = json.dumps(value, indent=2)
    return f'<untrusted_tool_result source="{tool}">\n{notice}\n\n{body}\n</untrusted_tool_result>'


def read(path, *lines):
    content = "\n".join(f"{number}|{line}" for number, line in enumerate(lines, 1))
    result = {"content": content, "total_lines": len(lines), "file_size": 99, "truncated": False}
    return call("read_file", result, path=path)


def pull_requests(n):
    numbers = [100 * n + 11 + i for i in range(n + 1)]
    listing = sh("gh pr list --json number", json.dumps([{"number": i} for i in numbers]))
    diffs = (sh(f"gh pr diff {i}", "diff --git a/x b/x\n+a line") for i in numbers)
    return turn(listing, *diffs, message="Review the open PRs")


def research(n, first=None):
    urls = [f"https://{NAMES[n]}{i}.example/page" for i in range(4 + n % 2)]
    web = [{"title": "A tree", "url": u, "description": "On trees", "position": 1} for u in urls]
    found = wrapped("web_search", {"success": True, "data": {"web": web}})
    pages = wrapped("web_extract", {"results": [{"url": urls[0], "content": "Trees grow."}]})
    return turn(
        call("web_search", found, query=f"{NAMES[n]} care"),
        call("web_extract", pages, urls=urls[:first]),
        message=f"Research {NAMES[n]} care",
    )


def printed_id(n):
    job = f"7f3a{n}c91"
    noise = "Warning: an old client\n" * (n % 2)
    output = f"{noise}Uploading {n + 2} files\nSubmitted job {job} to the queue\n" + "ok\n" * (
        n % 3
    )
    return turn(sh("farm submit nightly.yml", output), sh(f"farm wait {job}", "done"))


def printed_url(n):
    url = f"https://site-{n}x.example.app"
    output = f"Docs: https://docs.example/cli\n{'Building...' * n}\nPreview: {url} [{n}s]\nSee https://help.example"
    return turn(sh("vercel deploy", output), sh(f"curl -sI {url}", "HTTP/2 200"))


def printed_path(n):
    path = f"/tmp/reports/run-{n}41.txt"
    output = f"Checked {n + 3} hosts\nReport written to {path}.\n{'Bye' * n}"
    return turn(sh("make report", output), read(path, "all well"))


def sync(n, said=False, look=False):
    return turn(
        *[sh("git status --short", f" M {NAMES[n]}.md")] * look,
        sh("git add -A"),
        sh(f'git commit -m "{NOTES[n]}"', f"[main 1a2b3c{n}] {NOTES[n]}\n 1 file changed"),
        sh("git push", f"To ../remote.git\n   9f8e7d{n}..1a2b3c{n}  main -> main"),
        message=f'Sync my notes as "{NOTES[n]}"' if said else "Please sync my notes",
    )


def branch(n):
    name = f"fix/{NAMES[n]}"
    return turn(
        sh(f"git checkout -b {name}", f"Switched to a new branch '{name}'"),
        sh("git add -A"),
        sh(f'git commit -m "{NOTES[n]}"', f"[{name} 1a2b3c{n}] {NOTES[n]}"),
        sh(f"git push -u origin {name}", f" * [new branch]      {name} -> {name}"),
        message=f"Ship this on {name}",
    )


def pods(n):
    names = [f"pod/{NAMES[n]}-7d9f{i}" for i in range(n + 2)]
    logs = (sh(f"kubectl logs {name} --tail=50", "started") for name in names)
    return turn(sh("kubectl get pods -o name", "\n".join(names)), *logs, message="Check pod logs")


def first_line(n):
    return turn(read("VERSION", f"1.{n}.0", ""), sh(f"git tag v1.{n}.0"), message="Tag the release")


def setting_line(n):
    lines = ["# deploy", *["debug=1"] * (n % 2), f"host={NAMES[n]}.example", "port=22"]
    return turn(read("deploy.env", *lines), sh(f"ping -c 1 {NAMES[n]}.example", "1 received"))


def selected(n):
    runs = [{"name": name, "databaseId": 9000 + 10 * n + i} for i, name in enumerate(NAMES)]
    return turn(
        sh("gh run list --json name,databaseId", json.dumps(runs)),
        sh(f"gh run view {runs[n]['databaseId']} --log", "a log"),
        message=f"Show the log of {NAMES[n]}",
    )


def summary(n):
    verdict = ("Things look healthy", "Nothing alarming", "Worth watching", "Quiet day", "So so")[n]
    return turn(
        sh("df -h", f"/dev/sda1 {n}0%"),
        sh("uptime", f"load average: 0.{n}"),
        call("write_file", {"bytes_written": 20}, path="status.md", content=verdict),
    )


COMMIT = 'git commit -m \\"{message}\\"'
SYNC = ["git add -A", COMMIT, "git push"]
ROUTINES = {
    "pull requests": (pull_requests, {}, ["gh pr list --json number", "gh pr diff <item.number>"]),
    "every result": (
        research,
        {"query": "elder care"},
        ["web_search(query={query})", "web_extract(urls=<step 1.data.web.*.url>)"],
    ),
    "the first results": (
        lambda n: research(n, 3),
        {"query": "elder care"},
        ["web_search(query={query})", "web_extract(urls=<step 1.data.web.first(3).*.url>)"],
    ),
    "an id": (
        printed_id,
        {},
        ["farm submit nightly.yml", "farm wait <step 1.output.after('Submitted job')>"],
    ),
    "a URL": (
        printed_url,
        {},
        ["vercel deploy", "curl -sI <step 1.output.after('Preview:')>"],
    ),
    "a path": (printed_path, {}, ["make report", "read_file(path=<step 1.output.paths().0>)"]),
    "sync": (sync, {"message": NOTES[4]}, SYNC),
    "sync as told": (lambda n: sync(n, said=True), {"message": NOTES[4]}, SYNC),
    "a branch": (
        branch,
        {"branch": "fix/elder", "message": NOTES[4]},
        ["git checkout -b {branch}", "git add -A", COMMIT, "git push -u origin {branch}"],
    ),
    "pods": (pods, {}, ["kubectl get pods -o name", "kubectl logs <item> --tail=50"]),
    "a first line": (
        first_line,
        {},
        ['read_file(path="VERSION', "git tag v<step 1.content.text()>"],
    ),
    "a setting": (
        setting_line,
        {},
        ['read_file(path="deploy.env', "ping -c 1 <step 1.content.after('host=')>"],
    ),
    "a selection": (
        selected,
        {"name": "elder"},
        [
            "gh run list --json name,databaseId",
            "gh run view <step 1.output.json()[name = {name}].databaseId> --log",
        ],
    ),
}
STRAY = ("pwd", "whoami", "ls docs", "date", "cat a.txt", "id", "uname -a", "hostname")


@pytest.mark.parametrize("kind", ROUTINES)
@pytest.mark.parametrize("among_others", [False, True])
def test_three_occurrences_give_one_proposal_that_runs_on_new_values(kind, among_others):
    make, inputs, expected = ROUTINES[kind]
    history = [make(n) for n in range(3)]
    if among_others:
        history = [
            replace(one, calls=(sh(STRAY[n], "x"), *one.calls, sh(STRAY[n + 4], "y")))
            for n, one in enumerate(history)
        ]
    (spec,) = proposals(history)
    assert steps(spec) == expected
    assert_runs(spec, inputs, make(4).calls)


@pytest.mark.parametrize(
    "odd",
    [
        sh("git push --force-with-lease"),
        sh("git push origin main"),
        sh("git push", "rejected", 1),
        sh("git log -1", "a commit"),
    ],
)
def test_one_odd_occurrence_among_five_changes_nothing(odd):
    history = [*map(sync, range(4)), turn(*sync(4).calls[:2], odd)]
    assert list(map(steps, proposals(history))) == [SYNC]


def test_days_with_nothing_to_commit_are_normal_ends():
    idle = [turn(sh("git add -A"), sh('git commit -m "Notes"', NOTHING, 1)) for _ in range(5)]
    (spec,) = proposals([*map(sync, range(3)), *idle])
    assert steps(spec) == SYNC
    assert_runs(spec, {"message": "Notes"}, idle[0].calls)


def test_a_message_written_after_a_look_starts_the_routine_after_the_look():
    assert list(map(steps, proposals([sync(n, look=True) for n in range(3)]))) == [SYNC]


def test_a_routine_ends_before_a_summary_that_shares_no_word_with_the_results():
    assert list(map(steps, proposals(map(summary, range(4))))) == [["df -h", "uptime"]]


def test_a_whole_command_is_no_input():
    commands = ("make test", "ls -la", "npm run lint", "cargo build")
    history = [turn(sh("git pull"), sh(f"ssh box '{c}'"), message=f"Run {c}") for c in commands]
    assert proposals([*history, *(turn(sh("git pull"), sh(c), message=c) for c in commands)]) == []


def test_a_loop_over_the_first_few_takes_no_more():
    history = [turn(*pods(n).calls[:3]) for n in range(1, 4)]
    (spec,) = proposals(history)
    assert describe_step(spec, 1).notes[1] == "Takes no more than the first 2 items of the list."
    assert_runs(spec, {}, pods(4).calls[:3])


@pytest.mark.parametrize("template", [("ping -c 1 {}", "date"), ("git pull", "du -sh {}")])
def test_a_decided_kata_does_not_hold_back_its_steps_with_another_constant(template):
    ours, theirs = (
        [commands(*(text.format(word) for text in template))(n) for n in range(3)]
        for word in ("north", "south")
    )
    assert list(map(steps, proposals([*ours, *theirs], proposals(ours)))) == [
        [text.format("south") for text in template]
    ]


def report(source, target):
    def make(n):
        return turn(
            call("fetch_feed", {"items": n}, feed=source), call("post_digest", "ok", room=target)
        )

    return make


def commands(*texts):
    return lambda n: turn(*(sh(text.format(NOTES[n]), "ok") for text in texts))


TWINS = {
    "other commands": (commands("df -h", "free -m"), commands("git fetch", "git status")),
    "other constants": (report("weather", "family"), report("markets", "work")),
    "other words": (
        commands("systemctl restart nginx", "curl -sI https://shop.example/"),
        commands("systemctl restart grafana", "curl -sI https://charts.example/"),
    ),
    "other words and an input": (
        commands("git add notes", 'git commit -m "{}"', "git push backup"),
        commands("git add posts", 'git commit -m "{}"', "git push website"),
    ),
}


@pytest.mark.parametrize("kind", TWINS)
def test_two_routines_with_the_same_tools_stay_two_whichever_was_decided(kind):
    histories = [[make(n) for n in range(3)] for make in TWINS[kind]]
    (one,), (other,) = map(proposals, histories)
    both = [*histories[0], *histories[1]]
    found = proposals(both)
    assert sorted(map(steps, found)) == sorted([steps(one), steps(other)])
    assert not any(spec.name.endswith("_2") for spec in found)
    assert list(map(steps, proposals(both, [one]))) == [steps(other)]
    assert list(map(steps, proposals(both, [other]))) == [steps(one)]
