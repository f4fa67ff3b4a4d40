import json
import random
from dataclasses import replace

import pytest
from histories import (
    call,
    nothing_to_sync,
    pull_requests,
    reviews,
    sh,
    sync,
    syncs,
    todo,
    todos,
    turn,
)

from kata.executor import Executor
from kata.miner.findings import Objection, Reason, signature
from kata.miner.mining import mine
from kata.model.run import Reply, Status
from kata.model.spec import Effect, FailureEnd, Rules
from kata.templating.describe import describe_step
from kata.validator import validate

RULES = Rules()
NAMES = ("ann", "bob", "cy")


def proposals(turns, rules=RULES, covered=()):
    found = [finding for finding in mine(turns, rules, covered) if not finding.held_back]
    for finding in found:
        checks = validate(finding.spec, finding.examples, lambda _: None, rules)
        assert [check for check in checks if check.status != "pass"] == []
    return found


def only(turns):
    (finding,) = proposals(turns)
    return finding.spec


def calls(spec):
    return [describe_step(spec, index).call for index in range(len(spec.steps))]


def notes(spec, index):
    return list(describe_step(spec, index).notes)


def reasons(turns, covered=()):
    return [found.held_back for found in mine(turns, RULES, covered)]


def run(spec, inputs, *results):
    """The run, and the arguments of its calls. The last result answers all further calls."""
    issued = []

    def dispatch(action):
        issued.append(action.args)
        return Reply(results[min(len(issued), len(results)) - 1].result)

    return Executor(dispatch).run(spec, inputs), issued


def test_the_clean_routine_is_one_proposal_with_the_spec_s_confidence():
    (finding,) = mine(todos(), RULES)
    assert calls(finding.spec) == [
        'search_files(pattern="TODO({pattern})", path="src")',
        "read_file(path=<step 1.matches.0.path>)",
        'terminal(command="wc -l <step 1.matches.0.path>")',
    ]
    assert (finding.support, finding.fit, round(finding.confidence, 2)) == (3, 1, 0.78)
    assert (finding.saves, finding.held_back, finding.follow_through) == (2, None, (1, 1, 1))
    assert (finding.spec.name, finding.spec.effect) == ("find_todo", Effect.READ)
    assert [example.inputs for example in finding.examples] == [{"pattern": n} for n in NAMES[::-1]]


def test_a_fourth_conversation_raises_the_confidence():
    assert round(proposals([*todos(), todo("dee")])[0].confidence, 2) == 0.87


def test_thirty_repeats_in_one_conversation_prove_nothing():
    history = [todo(f"user{n}", conversation="chat") for n in range(30)]
    assert reasons(history) == [Objection(Reason.RARE)]


def test_a_routine_below_the_confidence_says_so():
    (finding,) = mine(todos(), Rules(min_confidence=0.8))
    assert finding.held_back == Objection(Reason.UNSURE, share=pytest.approx(0.784))


def test_a_routine_is_no_longer_than_max_steps():
    assert {len(f.spec.steps) for f in proposals(todos(), Rules(max_steps=2))} == {2}


def test_the_baseline_is_measured_only_where_history_has_counts():
    def measured(one):
        return replace(one, calls=tuple(replace(c, tokens=1000, request_ms=500) for c in one.calls))

    estimate, known = (mine(h, RULES)[0].baseline for h in (todos(), map(measured, todos())))
    assert (estimate.requests, estimate.measured) == (3, False)
    assert (known.requests, known.tokens, known.seconds, known.measured) == (3, 3000, 1.5, True)


def test_calls_with_unrelated_arguments_are_no_routine():
    history = [
        turn(call("weather", "sun", city=n), call("stock", "up", symbol=n * 2)) for n in NAMES
    ]
    (finding,) = mine(history, RULES)
    assert (finding.tools, finding.held_back) == (("weather", "stock"), Objection(Reason.UNTIED, 2))


def test_a_routine_ends_before_a_value_that_the_model_wrote_from_a_result():
    summaries = ("Revenue is up", "It grew again", "Good news on revenue")

    def summarise(name, summary):
        return turn(
            call("find", {"id": f"doc-{name}"}, title=name),
            call("fetch", "Revenue grew by a tenth", id=f"doc-{name}"),
            call("post", "sent", channel="news", text=summary),
        )

    assert only(map(summarise, NAMES, summaries)).tools == ("find", "fetch")


@pytest.mark.parametrize("tool", ["clarify", "delegate_task", "kata_other"])
def test_some_tools_break_a_run(tool):
    history = [turn(sh("git fetch", "ok"), call(tool, "ok"), sh("git status", "ok")) for _ in NAMES]
    assert mine(history, RULES) == []


def test_a_failure_or_a_long_pause_breaks_a_run():
    failing = [turn(sh("git fetch", "no", 1), sh("git status")) for _ in NAMES]
    paused = [turn(sh("git fetch"), replace(sh("git status"), at=301)) for _ in NAMES]
    assert mine(failing, RULES) == mine(paused, RULES) == []


def test_calls_made_in_one_reply_are_proposed_and_not_recommended():
    history = [turn(sh("git fetch", request="r"), sh("git status", request="r")) for _ in NAMES]
    assert [(found.saves, found.is_recommended) for found in proposals(history)] == [(0, False)]


def test_a_chain_in_one_call_is_no_routine():
    history = [turn(sh("git fetch && git status")) for _ in NAMES]
    assert reasons(history) == [Objection(Reason.ONE_REPLY)]


def test_unrelated_commands_do_not_dilute_a_routine():
    noise = [turn(sh(f"ls dir{n}", "a"), sh(f"du -sh other{n}", "4K")) for n in range(2)]
    found = proposals([*syncs(), *noise, *reviews()])
    assert [finding.spec.name for finding in found] == [
        "gh_pr_list_and_diff",
        "sync_notes",
    ]


def test_one_signature_holds_several_routines():
    def copy(source, target):
        return turn(call("fetch", {"body": "x"}, url=source), call("log", "ok", topic=target))

    found = proposals([copy(*pair) for pair in (("feed", "news"), ("db", "backup")) for _ in NAMES])
    assert sorted(calls(finding.spec) for finding in found) == [
        ['fetch(url="db")', 'log(topic="backup")'],
        ['fetch(url="feed")', 'log(topic="news")'],
    ]
    assert signature(found[0].spec) == signature(found[1].spec)


def test_an_odd_occurrence_does_not_sink_a_routine():
    odd = todo("dee")
    odd = replace(
        odd, calls=(replace(odd.calls[0], args={"pattern": "FIXME", "path": "x"}), *odd.calls[1:])
    )
    (finding,) = proposals([*todos(), odd])
    assert (finding.support, calls(finding.spec)) == (3, calls(only(todos())))


def test_a_template_that_the_other_examples_do_not_predict_is_held_back():
    def look(region):
        return turn(call("status", "ok", region=region), call("report", "ok", style="short"))

    assert reasons(map(look, ("eu", "eu", "us"))) == [
        Objection(Reason.MISFIT, share=pytest.approx(2 / 3))
    ]


def test_a_timeout_neither_splits_a_routine_nor_becomes_an_input():
    spec = only([*syncs()[:2], sync("Tidy up", timeout=120)])
    assert [(p.name, p.required) for p in spec.inputs] == [("message", True)]
    always = only([sync(name, timeout=120) for name in NAMES])
    assert signature(spec) == signature(always) == signature(only(syncs()))


def test_a_decided_kata_stays_away_in_every_form_with_its_fragments():
    history = [sync(name, timeout=120) for name in NAMES]
    assert reasons(history, [only(syncs())]) == [Objection(Reason.KNOWN, about="sync_notes")]


def test_what_an_active_kata_saves_is_not_counted_again():
    short = only([replace(one, calls=one.calls[:2]) for one in syncs()])
    assert [finding.saves for finding in proposals(syncs(), covered=[short])] == [1]


def test_a_decided_kata_does_not_return_with_one_more_lookup():
    short = only([replace(one, calls=one.calls[:2]) for one in todos()])
    assert reasons(todos(), [short]) == [Objection(Reason.KNOWN, about=short.name)]


def test_notes_sync_ends_normally_once_history_shows_nothing_to_commit():
    assert only(syncs()).steps[1].ends == ()
    spec = only([*syncs(), nothing_to_sync()])
    assert spec.steps[1].ends == (FailureEnd("nothing to commit", 1),)
    ended, issued = run(spec, {"message": "it's $(date)"}, *nothing_to_sync().calls)
    assert ended.status is Status.NOTHING_TO_DO
    assert issued[1:] == [{"command": 'git commit -m "it\'s \\$(date)"'}]


def test_a_fault_that_the_agent_gave_up_on_is_no_normal_end():
    denied = [turn(sh("git add -A"), sh("git commit -m x", "fatal: no identity", 1)) for _ in NAMES]
    assert only([*syncs(), *syncs(), *denied]).steps[1].ends == ()


def test_an_empty_search_ends_normally_where_history_shows_it():
    empty = turn(call("search_files", {"total_count": 0}, pattern="TODO(zed)", path="src"))
    assert run(only(todos()), {"pattern": "x"}, *empty.calls)[0].status is Status.BAD_INPUT
    spec = only([*todos(), empty])
    assert notes(spec, 0) == ["Ends with nothing to do if <step 1.matches> is empty."]
    assert run(spec, {"pattern": "x"}, *empty.calls)[0].status is Status.NOTHING_TO_DO


@pytest.mark.parametrize("size", [0, 1, 9])
def test_a_loop_learned_from_short_lists_runs_on_others(size):
    listing = pull_requests(*range(100, 100 + size)).calls[0]
    ended, issued = run(only(reviews()), {}, listing, sh("", "+x"))
    assert ended.status is Status.OK
    assert issued[1:] == [{"command": f"gh pr diff {100 + n}"} for n in range(size)]


def test_a_loop_refuses_a_list_over_its_cap():
    ended, issued = run(only(reviews()), {}, pull_requests(*range(26)).calls[0])
    assert (ended.status, len(issued)) == (Status.UNEXPECTED, 1)


def test_the_order_within_one_request_does_not_sink_a_loop():
    def reversed_reads(*numbers):
        listing, *diffs = pull_requests(*numbers, request="at once").calls
        return turn(listing, *diffs[::-1])

    history = [reversed_reads(11, 12), reversed_reads(21, 22, 23), reversed_reads(31, 32, 33)]
    assert calls(only(history)) == calls(only(reviews()))


def test_a_loop_over_what_the_user_listed_takes_a_list_input():
    def look_up(*ids):
        return turn(*(call("get_ticket", "open", ticket_id=i) for i in ids), message=" ".join(ids))

    spec = only([look_up("A1", "A2"), look_up("B1", "B2", "B3"), look_up("C1", "C2")])
    assert (spec.name, calls(spec)) == ("get_tickets", ["get_ticket(ticket_id=<item>)"])
    (given,) = spec.inputs
    assert given.name == "ticket_ids"
    assert given.schema == {"type": "array", "items": {"type": "string"}, "maxItems": 25}


def test_a_loop_stops_where_the_agent_found_what_it_sought():
    def find_line(phone, tried):
        lines = [f"line-{phone}-{n}" for n in range(4)]
        looks = (
            call("line", {"phone": phone if n == tried else "0"}, id=lines[n])
            for n in range(tried + 1)
        )
        return turn(call("customer", {"lines": lines}, phone=phone), *looks)

    spec = only([find_line("5551", 1), find_line("5552", 2), find_line("5553", 1)])
    assert notes(spec, 1)[1] == "Stops repeating at the first result whose phone is {phone}."


def test_the_item_that_the_user_named_is_selected():
    def visit(name):
        rooms = [{"name": f"{n} room", "id": f"id-{n}"} for n in NAMES]
        return turn(
            call("rooms", rooms), call("book", "ok", id=f"id-{name}"), message=f"{name} ROOM"
        )

    spec = only(map(visit, NAMES))
    assert calls(spec)[1] == "book(id=<step 1[name = {name}].id>)"
    assert run(spec, {"name": "Bob room"}, visit("bob").calls[0])[1][1] == {"id": "id-bob"}
    assert run(spec, {"name": "attic"}, visit("bob").calls[0])[0].status is Status.BAD_INPUT


def test_a_pick_that_no_rule_explains_is_not_frozen_as_a_position():
    def pick(index, name):
        ids = [f"{name[::-1]}x{n}00" for n in range(4)]
        return turn(call("list", {"ids": ids}, owner=name), call("open", "ok", id=ids[index]))

    assert proposals([pick(index, name) for index in range(3) for name in NAMES]) == []


def test_a_list_is_mapped_from_a_list_through_the_untrusted_wrapper():
    def research(name, size):
        urls = [f"https://{name}.example/{n}" for n in range(size)]
        body = json.dumps({"data": {"web": [{"url": url, "title": "t"} for url in urls]}})
        wrapped = f"<untrusted_tool_result>\nData.\n\n{body}\n</untrusted_tool_result>"
        return turn(call("web_search", wrapped, query=name), call("web_extract", "text", urls=urls))

    spec = only(map(research, NAMES, (2, 3, 1)))
    assert calls(spec)[1] == "web_extract(urls=<step 1.data.web.*.url>)"


@pytest.mark.parametrize(
    ("result", "reference"),
    [
        ("{}", "<step 1>"),
        ("  {}\n", "<step 1.text()>"),
        ("Created\n{}", "<step 1.lines().last>"),
        ("Created {} just now", "<step 1.after('Created')>"),
        ("- size: 3\n  id: {}\n  name: x", "<step 1.records().0.id>"),
        ('{{"output": "{{\\"id\\": \\"{}\\"}}", "exit_code": 0}}', "<step 1.output.json().id>"),
        ('{{"content": "1|{}\\n2|x", "total_lines": 2}}', "<step 1.content.lines().0>"),
    ],
)
def test_references_reach_into_text(result, reference):
    history = [
        turn(call("make", result.format(f"k{n}7"), name=n), call("use", "ok", key=f"k{n}7"))
        for n in NAMES
    ]
    assert calls(only(history))[1] == f"use(key={reference})"


def test_a_url_in_prose_is_a_reference_and_a_url_s_parts_are_escaped():
    def check(name):
        url = f"https://{name}.example/x"
        return turn(
            call("ask", f"{'Well ' * len(name * 3)}see {url}. Bye {name}", who=name),
            call("get", "ok", url=url),
            call("ping", "ok", url=f"https://api.example/find?q={name}"),
        )

    spec = only(map(check, NAMES))
    assert calls(spec)[1] == "get(url=<step 1.urls().0>)"
    issued = run(spec, {"who": "a&b/c"}, check("ann").calls[0])[1]
    assert issued[2] == {"url": "https://api.example/find?q=a%26b%2Fc"}


def test_a_step_with_side_effects_expects_the_one_match_that_there_always_was():
    def remove(name, matches=1):
        return turn(todo(name, matches).calls[0], sh(f"rm src/{name}.py"))

    spec = only(map(remove, NAMES))
    assert notes(spec, 1)[0] == "Runs only if <step 1.matches> has exactly 1 item."
    ended, issued = run(spec, {"pattern": "x"}, *remove("dee", 7).calls)
    assert (ended.status, len(issued)) == (Status.UNEXPECTED, 1)


def test_an_id_from_the_user_s_message_is_an_input_though_it_never_changed():
    def look():
        found = call("customer", {"id": "C-1001"}, phone="555-0100")
        return turn(found, call("bills", "none", id="C-1001"), message="I am on 555-0100")

    assert calls(only([look(), look(), look()])) == [
        "customer(phone={phone})",
        "bills(id=<step 1.id>)",
    ]


def test_a_loop_s_item_may_be_a_part_of_a_value():
    def tails(*names):
        logs = (call("tail_log", "fine", file=f"logs/{name}.log") for name in names)
        return turn(call("list_services", {"services": list(names)}), *logs)

    spec = only([tails("web", "mail"), tails("shop", "cart", "tax"), tails("auth", "feed")])
    assert calls(spec) == ["list_services()", 'tail_log(file="logs/<item>.log")']


def test_a_reference_may_stand_inside_an_object():
    def close(number):
        found = call("find_ticket", {"key": f"OPS-{number}"}, status="open")
        return turn(found, call("update_ticket", {}, change={"key": f"OPS-{number}", "to": "done"}))

    spec = only([close(101), close(202), close(303)])
    assert calls(spec)[1] == 'update_ticket(change={key: <step 1.key>, to: "done"})'


def test_an_optional_lookup_takes_an_input_though_its_few_examples_agree_on_it():
    def trip(city, *more):
        tools = ("get_hotels", "get_trains", *more)
        return turn(*(call(tool, "some", city=city) for tool in tools), message=f"Plan {city}")

    history = [trip(city) for city in ("Oslo", "Lima", "Rome", "Bern")]
    history += [trip("Paris", "get_restaurants") for _ in range(3)]
    assert calls(only(history))[-1] == "get_restaurants(city={city})"


def test_a_step_that_followed_only_one_answer_is_a_decision():
    def check(state, *then):
        return turn(call("check_radio", f"Radio: {state}"), *then)

    history = [t for _ in NAMES for t in (check("off", call("toggle_radio", "on")), check("on"))]
    assert reasons(history) == [Objection(Reason.DECISION, 2, 0.5, "radio: off")]


@pytest.mark.parametrize(
    "code",
    [
        lambda n: [
            sh("git pull"),
            sh(f"python -c 'print({n!r})'".replace("('", '("').replace("')", '")')),
        ],
        lambda n: [sh("git pull"), sh(f"bash -c 'echo {n}'")],
        lambda n: [sh("git pull"), call("execute_code", "ok", code=f"print('{n}')")],
        lambda n: [call("write_file", {}, path="job.py", content=n), sh("python job.py")],
        lambda n: [sh(f"cat > job.sh <<'EOF'\necho {n}\nEOF"), sh("sh job.sh")],
        lambda n: [sh(f"echo {n} > job.sh"), sh("sh job.sh")],
    ],
)
def test_a_routine_that_takes_code_as_an_input_is_no_routine(code):
    assert proposals([turn(*code(name), message=name) for name in NAMES]) == []


def test_a_routine_that_held_a_secret_is_held_back_with_its_spec():
    command = "curl -H 'Authorization: Bearer [REDACTED:token]' https://api.example/x"
    (finding,) = mine([turn(sh("git pull"), sh(command)) for _ in NAMES], RULES)
    assert finding.held_back == Objection(Reason.SECRET, 2)
    assert "REDACTED" not in finding.spec.description


def test_steps_remember_where_the_examples_sent_things():
    history = [turn(sh("git pull"), sh(f"curl -d {n} https://hooks.example/x")) for n in NAMES]
    assert only(history).steps[1].hosts == ("hooks.example",)


def test_a_routine_is_found_among_random_calls_and_recommended_once_it_pays():
    dice = random.Random(1)

    def any_call():
        return call(f"tool{dice.randrange(30)}", "ok", query=f"v{dice.randrange(999)}")

    noise = [turn(*(any_call() for _ in range(6))) for _ in range(300)]
    (rare,) = proposals([*todos(), *noise])
    assert (rare.spec.name, round(rare.confidence, 2)) == ("find_todo", 0.78)
    (often,) = proposals([*(todo(f"user{n}") for n in range(15)), *noise])
    assert (rare.is_recommended, often.is_recommended) == (False, True)


def test_the_spec_s_routine_is_found_where_its_commands_are_common():
    def shop(item):
        commands = (f"echo {item} >> shopping.txt", "wc -l shopping.txt")
        return turn(*map(sh, commands), message=f"Add {item}")

    others = [sh(f"echo x{n} >> log{n}.txt") for n in range(40)]
    others += [sh(f"wc -l notes{n}.txt") for n in range(40)]
    spec = only([*map(shop, ("milk", "rice", "lentils")), *map(turn, others)])
    assert calls(spec) == [
        'terminal(command="echo {name} >> shopping.txt")',
        'terminal(command="wc -l shopping.txt")',
    ]


def test_a_rare_routine_is_found_behind_a_frequent_one_with_the_same_tools():
    def copy(source, target):
        return turn(call("fetch", "x", url=source), call("log", "ok", topic=target))

    history = [*(copy("db", "backup") for _ in NAMES), *(copy("feed", "news") for _ in range(60))]
    found = [(calls(finding.spec)[0], finding.support) for finding in proposals(history)]
    assert found == [('fetch(url="feed")', 60), ('fetch(url="db")', 3)]


@pytest.mark.parametrize(
    "habit",
    [
        lambda n: [call("browser_navigate", "ok", url=f"https://{n}{i}.example") for i in (1, 2)],
        lambda n: [call("browser_click", "ok", ref=f"@{n}"), call("browser_snapshot", "a page")],
        lambda n: [call("browser_scroll", "ok", direction="down"), call("browser_snapshot", "x")],
    ],
)
def test_a_habit_of_using_the_browser_is_no_routine(habit):
    asked = "Look at https://{0}1.example and https://{0}2.example"
    history = [turn(*habit(name), message=asked.format(name)) for name in (*NAMES, "dee")]
    assert reasons(history) == [Objection(Reason.HABIT)]


def test_a_browser_routine_that_opens_its_own_page_is_proposed():
    def look():
        opened = call("browser_navigate", "ok", url="https://a.example")
        return turn(opened, call("browser_snapshot"))

    assert only([look(), look(), look()]).tools == ("browser_navigate", "browser_snapshot")


def test_what_is_held_back_is_shown_as_one_turn_made_it():
    dice = random.Random(2)
    names = [f"get_{letter}" for letter in "abcdef"]
    history = [
        turn(*(call(name, "ok", key=f"v{dice.random()}") for name in dice.sample(names, 3)))
        for _ in range(20)
    ]
    held = [found.tools for found in mine(history, RULES) if found.held_back]
    made = [[one.tool for one in own.calls] for own in history]
    assert held
    assert all(any([t for t in own if t in tools] == list(tools) for own in made) for tools in held)


def test_mining_is_deterministic():
    history = [*syncs(), *reviews(), *todos()]
    assert mine(history, RULES) == mine(history, RULES)
