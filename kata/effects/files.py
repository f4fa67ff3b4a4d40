"""Gives each path one spelling, and works out which paths a command changes, and how."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from ..shell import programs
from ..shell.invocations import Invocation, filter_program
from ..shell.invocations import calls as read_calls
from ..shell.syntax import PieceKind, Token
from . import file_rules as rules
from . import tool_rules
from .expansions import Expansions

_MOST_CHANGES = 20_000
_MOST_PATHS = 32
_MOST_EXPANSIONS = 4  # of variables, and of braces, in one word
_LONGEST_PATH = 4096
_HOME = "(?:HOME|USERPROFILE)"
_LONGEST_GLOB = 40
_EVERYTHING = r"\*\.\*|\.?(?:\[[^\]]*+\]|\?++)?\*++"


class How(Enum):
    """What a call does to a path."""

    DELETE = auto()
    REPLACE = auto()
    EDIT = auto()
    MODE = auto()
    INTO = auto()  # Files are made somewhere under the path.
    MAYBE = auto()  # A program that writes is given the path, and may write there.
    GIVEN = auto()  # A program is given the path, and what it does with it is unknown.

    @property
    def is_certain(self) -> bool:
        return self not in (How.MAYBE, How.GIVEN)


class Change(NamedTuple):
    how: How
    spelled: str  # Not normalised: past a link, `..` leads elsewhere than it seems to.
    call: Invocation
    redirected: bool = False

    @property
    def path(self) -> str:
        return normal(self.spelled)


class PathSet:
    """A table of folders and names, compiled on first use."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = table

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        groups = []
        for folders, names in self._table.items():
            tails = ("" if name == "." else _regex("/" + name) for name in names.split())
            groups.append(f"(?:{'|'.join(map(_regex, folders.split(', ')))})(?:{'|'.join(tails)})")
        return re.compile("(?:" + "|".join(groups) + r")(?=/|\Z)", re.S | re.I)

    def __contains__(self, path: str) -> bool:
        return self._pattern.fullmatch(path) is not None

    def covers(self, path: str) -> bool:
        """Say whether it holds the path, or a folder that the path lies in."""
        return self._pattern.match(path) is not None


def _regex(glob: str) -> str:
    return re.escape(glob).replace(r"\*\*", ".*").replace(r"\*", "[^/]*").replace(r"\?", "[^/]")


SYSTEM, HOME = PathSet(rules.SYSTEM), PathSet(rules.HOME)
CREDENTIALS, CRITICAL = PathSet(rules.CREDENTIALS), PathSet(rules.CRITICAL)
KEPT, DISKS, SCRATCH = PathSet(rules.KEPT), PathSet(rules.DISKS), PathSet(rules.SCRATCH)
ACCOUNTS, CODE = PathSet(rules.ACCOUNTS), PathSet(rules.CODE)


def portable(path: str) -> str:
    """Return one spelling for paths that Windows takes as one: `C:/x`, `/c/x`, `/mnt/c/x.`."""
    drive = re.match(r"(?:/(?:cygdrive/|mnt/)?([A-Za-z])|([A-Za-z]):)(?=/|\Z)", path)
    root = f"{(drive[1] or drive[2]).upper()}:" if drive else ""
    # Windows drops a name's last dots and blanks, and reads `name::$DATA` as `name`.
    names = path[drive.end() if drive else 0 :].split("/")
    return root + "/".join(name.partition("::$")[0].rstrip(". ") or name for name in names)


def whole(path: str) -> str:
    """Return one name for what a path covers: any home is `~`, and `build/*` is `build`."""
    parts = portable(path.replace("$(git rev-parse --show-toplevel)", ".")).split("/")
    while parts and re.fullmatch(_EVERYTHING, parts[-1]):
        parts.pop()
    path = "/".join(parts) or ("/" if path.startswith("/") else ".")
    path = re.sub(r"\A(?:~[^/]*|/root|/home/[^/]+|(?:.:)?/(?i:Users)/[^/]+)(?=/|\Z)", "~", path)
    # Three levels up from anywhere, or two from home, is taken for the root.
    path = re.sub(r"\A(?:~(?:/\.\.){2,}|\.\.(?:/\.\.){2,})(?:/|\Z)", "/", path)
    if path.startswith("/etc/*"):
        return "/etc"
    is_in_root = path.startswith("/") and path.count("/") == 1
    if is_in_root and len(path) < _LONGEST_GLOB and re.search(r"[*?\[]", path):
        matches = (name for name in rules.SYSTEM[""].split() if fnmatchcase("/" + name, path))
        return "/" + next(matches, path[1:])
    return path


def is_credential(path: str) -> bool:
    return path in CREDENTIALS and path not in SCRATCH


def is_file(path: str) -> bool:
    return path not in rules.NOT_FILES and not path.startswith("/dev/fd/")


def is_socket(path: str) -> bool:
    return path.startswith(("/dev/tcp/", "/dev/udp/"))


def remote_host(operand: str) -> str | None:
    """Return the host in `user@host:path`, as scp, rsync and git write it."""
    found = re.match(r"(?:[^/:@]*+@)*+(\[[^\]/]*+\]|[^/:@]++):", operand)
    return found[1] if found else None


def is_rooted(path: str) -> bool:
    """Say whether the path leads to the same place from any folder."""
    return re.match(r"[/\\~$`]|[A-Za-z]:(?:[/\\]|\Z)", path) is not None


def joined(path: str, folder: str = ".") -> str:
    """Return the path as seen from the folder, with the home folder as `~`."""
    if len(path) >= _LONGEST_PATH:
        return "$OVERLONG/path"  # What is cut off could lead anywhere.
    path = re.sub(rf"\A\$(?:{_HOME}\b|\{{{_HOME}(?::?[?-][^}}]*)?\}})", "~", path)
    path = re.sub(r"\A(?:\$PWD\b|\$\{PWD\}|\$\(pwd\)|`pwd`)", ".", path)
    return path if is_rooted(path) else f"{folder}/{path}"


def normal(path: str, folder: str = ".") -> str:
    """Return the joined path with `..` resolved, and with slashes where Windows has backslashes."""
    path = re.sub(r"\A//[?.]/(?=.:)", "", joined(path, folder).replace("\\", "/"))
    if path.startswith("/") or not is_rooted(path):
        return posixpath.normpath(re.sub(r"\A/+", "/", path))
    # `..` must not cancel a drive, nor `~` or a variable, of which it is unknown where they lead.
    root, _, rest = path.partition("/")
    rest = posixpath.normpath("./" + rest)
    if root.endswith(":"):
        rest = posixpath.normpath("/" + rest)[1:] or "."
    return root if rest == "." else f"{root}/{rest}"


def changes(calls: Sequence[Invocation], expansions: Expansions, start: str) -> list[Change]:
    """Return the changes that the calls spell out. Past the limit, one to `/` ends the list."""
    found = list(islice(_changes(calls, expansions, start), _MOST_CHANGES + 1))
    if len(found) > _MOST_CHANGES:
        found[-1] = Change(How.DELETE, "/", found[-1].call)
    return found


def _changes(calls: Sequence[Invocation], expansions: Expansions, start: str) -> Iterator[Change]:
    for call, folder in with_folders(calls, start):
        if call.parent is None or call.parent.command is not call.command:
            for redirect in call.command.redirects:
                if redirect.writes and not redirect.target.value.startswith(">("):
                    how = How.EDIT if ">>" in redirect.operator else How.REPLACE
                    paths = filter(is_file, spellings(redirect.target, expansions))
                    yield from (Change(how, joined(path, folder), call, True) for path in paths)
        for how, word in _changed(call, expansions):
            paths = filter(is_file, spellings(word, expansions))
            yield from (Change(how, joined(path, folder), call) for path in paths)


def with_folders(calls: Sequence[Invocation], start: str) -> Iterator[tuple[Invocation, str]]:
    """Yield each call with the folder that it runs in, following `cd` within its own subshell."""
    folders: dict[tuple[Invocation | None, tuple[int, ...]], str] = {}
    ran_in: dict[Invocation | None, str] = {None: start}
    for call in calls:
        shell = next((c for c in call.ancestors if c.command is not call.command), None)
        nesting = call.command.subshells
        scopes = [(shell, nesting[:depth]) for depth in range(len(nesting), -1, -1)]
        folder = next((folders[scope] for scope in scopes if scope in folders), ran_in[shell])
        if call.parent is not shell:
            folder = ran_in[call.parent]
        if call.program in ("cd", "pushd") and not call.command.stage.forked:
            to = (call.arguments.texts or ["~"])[0]
            folders[scopes[0]] = "$OLDPWD" if to == "-" else normal(to, folder)
        elif call.program == "popd":
            folders[scopes[0]] = ran_in[shell]
        for to in call.arguments.values(*rules.FOLDER_OPTIONS.get(call.program, ())):
            folder = normal(to, folder)
        ran_in[call] = "~" if call.program == "ssh" else folder
        yield call, folder


def last_folder(command: str, start: str) -> str:
    """Return the folder that the command leaves its shell in."""
    placed = list(with_folders(read_calls(command + "\n:").calls, start))
    return placed[-1][1] if placed else start


def spellings(word: Token, expansions: Expansions) -> list[str]:
    """Return what the word may become: with braces spread, and known variables put in."""
    if word.literal:
        return ["./" + word.value if word.value.startswith(("~", "$")) else word.value]
    texts = [word.value[:_LONGEST_PATH]]
    for piece in word.expansions[:_MOST_EXPANSIONS]:
        values = expansions.values(piece.text.strip("${}"))
        if values and piece.kind is PieceKind.VARIABLE:
            texts = [t.replace(piece.text, v[:_LONGEST_PATH], 1) for t in texts for v in values]
            del texts[_MOST_PATHS:]
    braces = [piece for piece in word.pieces if piece.kind is PieceKind.GLOB and "{" in piece.text]
    for _ in braces[:_MOST_EXPANSIONS]:
        texts = [spread for text in texts for spread in _braces(text)][:_MOST_PATHS]
    return texts


def _braces(text: str) -> list[str]:
    found = re.search(r"(?<!\$)\{([^{},]*+,[^{}]*+)\}", text)
    if not found:
        return [text]
    parts = found[1].split(",")[:_MOST_PATHS]
    return [text[: found.start()] + part + text[found.end() :] for part in parts]


def _plain(text: str) -> Token:
    """Return a word for text cut out of another, whose quoting is no longer known."""
    return Token(text, -1, -1, literal=False)


def _changed(call: Invocation, expansions: Expansions) -> Iterator[tuple[How, Token]]:
    """Yield each word that names a path which the program changes, and how it does."""
    arguments, program = call.arguments, call.program
    for key in arguments.keys:
        for how, table in ((How.REPLACE, rules.OUTPUT_OPTIONS), (How.INTO, rules.INTO_OPTIONS)):
            yield from ((how, _plain(value)) for value in arguments.values(*table.get(key, ())))
    if call.key == "git rm" and not arguments.has(("--cached", "-n", "--dry-run")):
        program = "rm"
    operands = arguments.operands
    if program in rules.DELETERS or program in rules.MODE_SETTERS or program in ("mv", "truncate"):
        distinct = {word.value: word for word in operands}.values()
        found = (path for word in distinct for path in _covered(word, call, expansions))
        operands = list(islice(found, _MOST_CHANGES + 1))
    yield from _changed_by(program, call, operands)


def _changed_by(
    program: str, call: Invocation, operands: list[Token]
) -> Iterator[tuple[How, Token]]:
    arguments = call.arguments
    if program in rules.DELETERS:
        yield from ((How.DELETE, word) for word in operands)
    elif program in rules.MODE_SETTERS:
        yield from ((How.MODE, word) for word in operands[1:] or operands)  # after the mode
    elif program in rules.REPLACERS:
        how = How.EDIT if arguments.has(("-a", "--append")) else How.REPLACE
        yield from ((how, word) for word in operands)
    elif program in rules.MAKERS:
        yield from ((How.INTO if program == "mkdir" else How.EDIT, word) for word in operands)
    elif call.key in rules.COPIERS:
        yield from _copied(call, operands)
    elif program == "find" and arguments.has(("-delete",)):
        yield from ((How.DELETE, word) for word in _search_roots(call))
    elif program in ("curl", "wget"):
        yield from _downloaded(call)
    elif program == "dd":
        yield from ((How.REPLACE, _plain(text)) for text in dd_outputs(call))
    elif arguments.has(rules.IN_PLACE_OPTIONS.get(program, ())):
        inline = arguments.has(programs.FILTERS.get(program, ("-e", "-E")))
        script = [] if inline else filter_program(call)
        yield from ((How.EDIT, word) for word in operands if word.value and word not in script)
    elif program == "tar" and arguments.has(("-c", "-r", "--create", "--append")):
        yield from ((How.REPLACE, _plain(value)) for value in arguments.values("-f", "--file"))
    elif (index := rules.OUTPUT_OPERANDS.get(call.key)) is not None:
        how = How.INTO if program == "git" else How.REPLACE
        yield from ((how, word) for word in operands[index:][:1])


def _copied(call: Invocation, operands: list[Token]) -> Iterator[tuple[How, Token]]:
    arguments = call.arguments
    aimed = [_plain(text) for text in arguments.values("-t", "--target-directory")]
    sources, last = (operands, aimed[-1:]) if aimed else (operands[:-1], operands[-1:])
    if call.key in ("mv", "git mv"):
        yield from ((How.DELETE, word) for word in sources)
    elif call.program == "ln":  # What is written to the link reaches them.
        yield from ((How.MAYBE, word) for word in sources)
    for word in last:
        if remote_host(word.value) and call.program in ("rsync", "scp"):
            continue
        emptied = any("empty" in source.value for source in sources)
        covered = whole(normal(word.value))
        replaced = covered == "." and any(source.value.endswith("/") for source in sources)
        if mirrors(call) and (emptied or replaced or covered in rules.VAST_FOLDERS):
            yield How.DELETE, word
        is_folder = bool(aimed) or word.value.endswith(("/", ".", "~")) or len(sources) > 1
        blanks = any(source.value.startswith("/dev/") for source in sources)
        if is_folder:
            yield How.INTO, word
        else:
            yield (How.REPLACE if blanks else How.EDIT), word
        for source in sources:
            text = source.value if call.program == "rsync" else source.value.rstrip("/")
            if name := re.split("[/:]", text)[-1]:
                # Without a slash, only the disk knows whether the last operand is a folder.
                yield (How.EDIT if is_folder else How.MAYBE), _plain(f"{word.value}/{name}")


def dd_outputs(call: Invocation) -> list[str]:
    return [text.removeprefix("of=") for text in call.arguments.texts if text.startswith("of=")]


def mirrors(call: Invocation) -> bool:
    """Say whether it deletes, at its destination, what its source lacks."""
    deletes = any(option.name.startswith("--del") for option in call.arguments.options)
    return deletes and call.program == "rsync"


def _downloaded(call: Invocation) -> Iterator[tuple[How, Token]]:
    """Yield the files that are named after the end of an address."""
    arguments = call.arguments
    has_option = arguments.has(("-O", "--remote-name", "--remote-name-all"))
    # With `-O`, curl takes the address's name, and wget takes another.
    if has_option if call.program == "curl" else not has_option:
        folder = [".", *arguments.values(*rules.INTO_OPTIONS[call.program])][-1]
        for address in arguments.texts:
            name = posixpath.basename(unquote(re.split("[?#]", address)[0]))
            yield How.MAYBE, _plain(f"{folder}/{name}")


def _covered(word: Token, call: Invocation, expansions: Expansions) -> list[Token]:
    """Return the word itself or, if a listing or a search supplies it, what that covers."""
    if word.literal:
        return [word]
    piece, is_alone = word.pieces[0], len(word.pieces) == 1
    if piece.kind is PieceKind.SUPPLIED and word.value.rstrip("/*") == "{}":
        finders = [*call.ancestors, *expansions.of(call.command.upstream)]
    elif piece.kind is PieceKind.COMMAND and is_alone:
        finders = expansions.of(reversed(piece.commands))
    elif piece.kind is PieceKind.VARIABLE and is_alone:
        finders = expansions.producers(piece.text.strip("${}"), call)
    else:
        return [word]
    for finder in finders:
        if finder.program == "find":
            return _search_roots(finder)
        if finder.key in rules.LISTERS and not finder.arguments.has(rules.LISTERS[finder.key]):
            return finder.arguments.operands or [_plain("./*")]
        spares_few = finder.program == "grep" and finder.arguments.has(("-v", "--invert-match"))
        if not (spares_few or finder.program in rules.PASSERS or finder in call.ancestors):
            break
    return [_plain("./{}")] if piece.kind is PieceKind.SUPPLIED else [word]


def _search_roots(call: Invocation) -> list[Token]:
    """Return a search's folders. A narrow search stands for only some of what is in them."""
    words = [word for word in call.words[1:] if word.value not in ("-L", "-H", "-P")]
    count = next((i for i, w in enumerate(words) if w.value[:1] in "-(!"), len(words))
    roots = words[:count] or [_plain(".")]
    pairs = [(word.value, after.value) for word, after in pairwise(call.words)]
    names = [after for word, after in pairs if word in ("-name", "-iname")]
    # A search for everything but a few names is no narrow one.
    is_narrow = any(a in rules.FIND_FILTERS and word not in ("!", "-not") for word, a in pairs)
    if names == ["*"] or not is_narrow:
        return roots
    if names == [".git"] and not call.arguments.has(("-prune", "-not")):
        return [_plain(f"{root.value}/.git") for root in roots]
    junk = call.arguments.has(("-empty",)) or (names and set(names) <= rules.JUNK)
    vast = {"/"} if junk else rules.VAST_FOLDERS
    return [root if normal(root.value) in vast else _plain(f"{root.value}/{{}}") for root in roots]


def placed_command(tool: str, args: Mapping[str, object]) -> tuple[str, str] | None:
    """Return the command that a shell tool runs, and the folder that it starts in."""
    command, folder = args.get(tool_rules.SHELL_ARGUMENTS.get(tool, "")), args.get("workdir")
    start = normal(folder) if isinstance(folder, str) and folder else "."
    return (command, start) if isinstance(command, str) else None


def tool_paths(args: Mapping[str, object]) -> list[tuple[How, str]]:
    """Return what write_file or patch changes. A patch names its files in its text."""
    path, patch = args.get("path"), args.get("patch")
    how = How.REPLACE if "content" in args else How.EDIT
    found = [(how, joined(path))] if isinstance(path, str) and path else []
    header = r"(?m)^\*\*\*[ \t]*+(Update|Add|Delete|Move)[ \t]++File:([^\n]*+)"
    for verb, names in re.findall(header, patch) if isinstance(patch, str) else ():
        how = How.DELETE if verb in ("Delete", "Move") else How.EDIT
        found += [(how, joined(name.strip())) for name in names.split("->")]
    return found
