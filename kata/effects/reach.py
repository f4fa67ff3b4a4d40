"""Works out where a call reaches: the hosts that it contacts and the folders that it writes in."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ..model.spec import Effect
from ..shell import programs
from ..shell.invocations import Invocation, calls
from ..shell.syntax import MAX_LENGTH, remembered
from . import command_rules, file_rules, files, tool_rules
from .classifying import call_effect
from .expansions import Expansions
from .files import How, is_socket, joined, normal, remote_host, spellings

_URL = r"://([^/?#\s\"'<>]*+)"
_EMAIL = r"@([\w-]++(?:\.[\w-]++)++)"
# Programs that take an address as each operand, or only as the first.
_ALL_OPERANDS = programs.names("curl wget http https aria2c dig host nslookup whois")
_FIRST_OPERAND = programs.names("ssh sftp nc telnet ftp ping ping6 traceroute tracepath mtr nmap")
_HOST_OPTIONS = programs.name_sets(
    {
        "curl": "-x --url --proxy --socks5 --socks5-hostname",
        "ssh, scp, sftp": "-J",
        "psql, mysql, redis-cli, mongosh, pg_dump, mysqldump, pg_isready": "-h --host",
        "gh, glab": "--hostname",
        "docker": "-H --host",
        "openssl": "-connect",
    }
)
_LOCAL = (Effect.READ, Effect.WRITE)
_MAILERS = programs.names("mail mailx mutt sendmail")


@dataclass(frozen=True, slots=True)
class Targets:
    hosts: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    network: bool = False
    mail_domains: tuple[str, ...] = ()  # those of `hosts` that stand only in e-mail addresses
    # Each path that it changes or may change, as it is spelled.
    written: tuple[tuple[How, str], ...] = field(default=(), compare=False)


def targets(tool: str, args: Mapping[str, object]) -> Targets:
    """Return the hosts that a call contacts and the places that it writes."""
    if placed := files.placed_command(tool, args):
        return _command_targets(*placed)
    if tool in tool_rules.FILE_TOOLS:
        written = tuple(files.tool_paths(args))
        return Targets(folders=_folders(written), written=written)
    sends = tool.startswith(tool_rules.REMOTE_PREFIXES) or tool in tool_rules.SENDING_TOOLS
    if tool in tool_rules.EFFECTS and not sends:
        return Targets()
    hosts: set[str] = set()
    domains: set[str] = set()
    named: list[tuple[How, str]] = []
    for name, text in _strings(args):
        if _words(name) & tool_rules.PATH_WORDS:
            named.append((How.MAYBE, joined(text)))
        hosts.update(_argument_hosts(name, text))
        if _words(name) & tool_rules.RECIPIENT_WORDS and "://" not in text:
            domains.update(_email_hosts(text))
    network = bool(sends or hosts or domains)
    return Targets(_sorted(hosts | domains), (), network, _sorted(domains - hosts), tuple(named))


def is_remote(tool: str, args: Mapping[str, object]) -> bool:
    """Say whether the call's result comes from the web or an MCP server."""
    return tool.startswith(tool_rules.REMOTE_PREFIXES) or targets(tool, args).network


@remembered
def _command_targets(command: str, start: str) -> Targets:
    found, error, _ = calls(command)
    expansions = Expansions(found)
    hosts = {host for call in found for host in _call_hosts(call, expansions) if host}
    if error:
        hosts.update(_url_hosts(command[:MAX_LENGTH]))
    written = tuple(dict.fromkeys(_written(found, expansions, start)))
    network = bool(hosts) or any(map(_uses_network, found))
    return Targets(_sorted(hosts), _folders(written), network, written=written)


def _written(
    found: Sequence[Invocation], expansions: Expansions, start: str
) -> Iterator[tuple[How, str]]:
    local = [one for one in files.changes(found, expansions, start) if not one.call.elsewhere]
    yield from ((change.how, change.spelled) for change in local if not is_socket(change.path))
    placed = {one.call for one in local if not one.redirected and one.how.is_certain}
    for call, folder in files.with_folders(found, start):
        if call in placed or (effect := call_effect(call, expansions)) is Effect.READ:
            continue
        # A writer that does not say where, such as `git commit`, writes where it runs.
        if effect is Effect.WRITE and not call.elsewhere:
            yield How.INTO, folder
        how = How.MAYBE if effect is Effect.WRITE else How.GIVEN
        yield from ((how, joined(text, folder)) for text in _possible_paths(call, how))


def _possible_paths(call: Invocation, how: How) -> list[str]:
    """Return its operands and options' values, each less a leading `name=` or `host:`."""
    arguments = call.arguments
    if call.key == "git checkout":
        return [word.value for word in (*arguments.operands[1:], *arguments.protected)]
    # Most of what git is given is a branch or a message, or a file that is only staged.
    if call.wraps or (call.program == "git" and call.key not in file_rules.GIT_WRITERS):
        return []
    # A title or a message names no file.
    known = arguments.valued if how is How.GIVEN else ()
    values = [o.value for o in arguments.options if o.value and o.name not in known]
    texts = (text for text in arguments.texts + values if "://" not in text)
    return [re.sub(r"\A(?:[^/=:]++=|[^/=:]{2,}+:)", "", text) for text in texts]


def _folders(written: Iterable[tuple[How, str]]) -> tuple[str, ...]:
    return _sorted(folder_of(how, normal(path)) for how, path in written if how.is_certain)


def _sorted(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names) - {""}))


def folder_of(how: How, path: str) -> str:
    if how is How.INTO or posixpath.basename(path) in (".", "..", "~"):
        return path
    return posixpath.dirname(path) or (path if path.startswith(("$", "`")) else ".")


def _uses_network(call: Invocation) -> bool:
    if call.program in command_rules.PACKAGE_MANAGERS:
        verb = call.key.rpartition(" ")[2]
        if verb in command_rules.REGISTRY_VERBS and call.key not in command_rules.OFFLINE:
            return True
    return any(key in command_rules.NETWORK for key in call.arguments.keys)


def _call_hosts(call: Invocation, expansions: Expansions) -> Iterator[str]:
    arguments, program = call.arguments, call.program
    for redirect in call.command.redirects:
        if is_socket(redirect.target.value):
            yield redirect.target.value.split("/")[3].lower()  # /dev/tcp/HOST/PORT
    for text in arguments.values(*_HOST_OPTIONS.get(program, ())):
        yield from (host for part in text.split(",") for host in _hosts(part))
    if program in _ALL_OPERANDS or program in _FIRST_OPERAND:
        words = arguments.operands[: 1 if program in _FIRST_OPERAND else None]
        operands = [text for word in words for text in spellings(word, expansions)]
        # The others also take record types, methods and +flags as operands.
        if program not in ("curl", "wget"):
            operands = [text for text in operands if not re.match(r"\+|[A-Z]+\Z", text)]
        yield from (host for text in operands for host in _hosts(text))
        for text in arguments.values("--resolve", "--connect-to"):
            yield from text.lower().split(":")[2:3]
    elif program in _MAILERS:
        for text in arguments.texts + arguments.values("-c", "-b"):
            yield from _email_hosts(text)
    elif program in ("scp", "rsync") or (program == "git" and _uses_network(call)):
        for text in arguments.texts[: 1 if program == "git" else None]:
            yield from _hosts(text if "://" in text else remote_host(text) or "")
    elif _uses_network(call) or command_rules.EFFECTS.get(call.key) not in _LOCAL:
        # Only an operand that is itself an address: a link in a message is not contacted.
        texts = arguments.texts + [option.value or "" for option in arguments.options]
        addresses = (text for text in texts if re.match(r"[\w+]{1,20}://\S*\Z", text))
        yield from (host for text in addresses if not call.wraps for host in _hosts(text))


def _hosts(address: str) -> list[str]:
    """Return the host of an address, with or without a scheme."""
    address = re.sub(r"[\t\r\n]", "", address.strip())
    if address.lower().startswith("file:"):
        return []
    rest = re.sub(r"\A(?:(?i:https?):[/\\]*+|[A-Za-z][\w+.-]*+://|//)", "", address)
    authority = re.split(r"[/?#]", rest, maxsplit=1)[0]
    # Browsers end the host at a backslash and curl does not, so both readings count.
    readings = {authority, authority.partition("\\")[0]}
    found = (re.match(r"\[([^\]]*+)\]|[^:]*+", text.rpartition("@")[2]) for text in readings)
    return [(host[1] or host[0]).lower().rstrip(".") for host in found if host]


def _url_hosts(text: str) -> list[str]:
    return [host for authority in set(re.findall(_URL, text)) for host in _hosts(authority)]


def _email_hosts(text: str) -> list[str]:
    return [domain.lower() for domain in re.findall(_EMAIL, text)]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _argument_hosts(name: str, text: str) -> list[str]:
    if _words(name) & tool_rules.ADDRESS_WORDS:
        return [] if re.match(r"data:|about:|[.~]|/(?!/)", text) else _hosts(text)
    return _hosts(text) if re.match(r"[\w+]{1,20}://\S*+\Z", text) else []


def _strings(args: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Yield each string at any depth, with the name of the argument nearest to it."""
    pending: list[tuple[str, object]] = [("", args)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, Mapping):
            pending += [(str(key), item) for key, item in value.items()]
        elif isinstance(value, list | tuple):
            pending += [(name, item) for item in value]
