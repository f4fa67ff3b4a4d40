"""Finds the credentials that no name stands before: by their shape, or by where they stand."""

from collections.abc import Generator, Iterator

from .by_name import LINE_END, LOOSE_WORD, MARGIN, WORD_START, block_end
from .looks import MASK, Look, SecretSpan, compiled, is_password, is_shell_word, look
from .names import is_about, judged, lowered

_NAME_CHARS = 40  # that are read before a value, for its name
_LONGEST_PASSWORD = 40  # that is found with no name
_LONGEST_TITLE_WORDS = 3

# Tokens that their shape gives away, by kind.
_SHAPES = {
    "api_key": r"(?:sk|xai|pplx|tvly|nvapi)-(?=[\w-]{0,60}(?:\d[A-Za-z]+\d|[A-Z]|[a-z\d]{20}))"
    r"[\w-]{20,}"
    r"|(?:[sr]k_(?:live|test)|whsec|gsk|hf|r8|npm|dop_v1|shp(?:at|ss|ca)|lin_api|ntn|sbp)"
    r"_[A-Za-z0-9]{20,}|pypi-AgE[\w-]{20,}|SG\.[\w-]{16,32}\.[\w-]{20,}|hvs\.[\w-]{24,}",
    "github_token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}",
    "gitlab_token": r"gl(?:pat|dt|rt)-[\w-]{20,}",
    "slack_token": r"(?:xox[abeprs]|xapp)-\d[\w-]{14,}",
    "aws_key": r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    "google_key": r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",
    "private_key": r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    # It checks its own start, or a long run of `eyJ` would be read to its end from each one.
    "jwt": r"eyJ(?:(?<![\w-]eyJ)|(?<=\\[nrt]eyJ)|(?<=[%\[]\d.eyJ))"
    r"[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*",
}
_SHAPE = "|".join(_SHAPES.values())
_SHAPE_BOUNDARY = r"(?<![A-Za-z0-9\\])|(?<=\\[nrtbf])|(?<=%[23][0-9A-F])|(?<=\dm)|(?<=\\u00..)"
_SHORTEST_SHAPE = b"x" * 20
# Turns each character that a token may hold into `x` and any other into a blank.
_TOKEN_BYTES = bytes(ord("x" if chr(b).isalnum() or chr(b) in "_.-" else " ") for b in range(256))
PRIVATE_KEY = (
    r"(-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[\s\\nr\d|]{0,40}[\w+/:-]{8})"
    r"(?:[\w+/=\s:,.|]++|\\++[nrt/]|-(?!----))*+(?:-----END [A-Z0-9 ]{0,40}-----)?)"
)

_QUOTE = r"""(["'](?!\s*[,:}\]]))?"""  # not one that ends a JSON string
_WORD = r"""((?(1)[^"'\\\n]{1,300}|[^\s"'\\`;|&<>]{1,300}))"""  # follows _QUOTE
_USER = r"""[^\s:%,"'\\/]{0,200}"""
_MORE = r"""(?:[^\n|;&\\]|\\\n){0,300}?(?<= )"""  # other arguments
# What stands before a password on a command line, by a word of the program's name.
_OPTIONS = {
    "mysql": "-p", "mariadb": "-p", "7z": "-p", " login": "-p ", "mongo": "-p ",
    "sshpass": r"(?<=sshpass )(?:-v |-P \S+ )?-p ?",
    "redis-cli": "-a ", "ldap": "-w ", "sqlcmd": "-P ?", "zip": "-P ", "mosquitto": "-P ",
    "ipmitool": "-P ", "snmp": "-[cAX] ", "htpasswd": r"-\w*b\w* (?:\S+ )+(?=[^\s|;&>-])",
    "wpa_passphrase": r"\S+ ", "rabbitmqctl": r"(?:add_user|change_password) \S+ ",
}  # fmt: skip
# The same, where a user's name and a sign come first.
_LOGINS = {
    "curl": r"-[a-zA-Z]{0,4}u ?|--(?:proxy-)?user[ =]", "http": "-a ", "smbclient": "-U ?",
    "lftp": "-u ", "sqlplus": "",
}  # fmt: skip
_READER = r"(?:sudo|doas) -\w*S|chpasswd|[^|\n\"]{0,200}(?i:passw|secret|token|login)"
# A word that the text holds, the kind, the least look, and a pattern whose last group is masked.
_PLACES = (
    ("private key", "private_key", Look.NONE, PRIVATE_KEY),
    ("://", "password", Look.WORD,
     r"""://[^\s/:@"'\\]{0,200}+:((?!\d+,)[^\s/"\\?#]+)@[\w\[]"""),
    ("://", "token", Look.RANDOM, r"://([A-Za-z0-9]{20,200}+)@\w"),
    ("@tcp(", "password", Look.WORD, r"""\w:([^\s:"'\\]{1,300})@tcp\("""),
    (":thin:", "password", Look.WORD, r""":thin:\w+/([^\s"'\\@]{1,300})@"""),
    ("=", "token", Look.RANDOM,
     r"[?&](?:key|sig|appid|private|[\w-]{0,9}[Ss]ignature)=([\w%+/=-]+)"),
    (":aa", "token", Look.RANDOM, r":(?<=\d{8}:)(AA[\w-]{30,})"),
    ("$", "password", Look.NONE, r"(\$(?:2[aby]|[156y]|apr1|argon2\w+)\$[\w./$=,+]{20,})"),
    (":", "password", Look.WORD,  # .pgpass
     rf""":(?<=[\w*]:)(?:\d{{4,5}}|\*):[A-Za-z*][\w-]*:[A-Za-z*][\w.@-]*:"""
     rf"""((?:[^\s:"'\\]|\\:){{1,300}}+)(?:{LINE_END}|')"""),
    ("machine ", "password", Look.WORD,
     r"""machine [\w.-]+[\s\d|]+login [\w.@-]+[\s\d|]+password ([^\s"'\\]{1,300})"""),
    ("identified ", "password", Look.WORD,
     rf"""(?i:dentified (?:with \w+ )?by )(?=["']|\S+;|(?<=BY )){_QUOTE}{_WORD}"""),
    ("(", "password", Look.MIXED,  # auth=("bo", "x")   login("bo", "x")
     r"""\((?:(?<=[aA]uth\()|(?<=auth=\()|(?<=ogin\()|(?<=ential\())[^(),\n]{1,80}, ?"""
     r"""["']([^"'\\\n]{1,300})["']\)"""),
    ("community ", "password", Look.WORD, rf"(?:-server |r[ow])community {_QUOTE}{_WORD}"),
    ("keymaterial", "password", Look.WORD, r"""<keyMaterial>([^<"\\\n]{1,300})<"""),
    ("securestring", "password", Look.WORD, rf"-SecureString (?:-String )?{_QUOTE}{_WORD}"),
    ("create secret", "secret", Look.WORD, rf"""--from-literal[= ]["']?[\w.-]+={_QUOTE}{_WORD}"""),
    ("login", "token", Look.RANDOM, rf"login(?<=[ .]login)[ =]{_QUOTE}{_WORD}"),
    *((printer, "password", Look.MIXED,
       rf"""{printer}(?:-n |\S?%s\S* )?{_QUOTE}(?:\w+:)?(?![\w-]+=){_WORD}["']? *"""
       rf"(?:\||>+) *(?:{_READER})") for printer in ("echo ", "printf ")),
    ("rtmp", "token", Look.RANDOM, r"rtmps?://[\w.:-]{1,200}/\w{1,40}/([\w-]{1,200})"),
    (" -", "password", Look.GENERATED, rf" -[pPwkt] ?{_QUOTE}(?!\S*/){_WORD}"),
    *((program, "password", Look.WORD, rf"{program}\w* {_MORE}{option}{_QUOTE}{_WORD}")
      for program, option in _OPTIONS.items()),
    *((f"{program} ", "password", Look.WORD,
       rf"{program} {_MORE}(?:{option}){_QUOTE}{_USER}[:%,/]{_WORD}")
      for program, option in _LOGINS.items()),
)  # fmt: skip

# What looks like a password is one after these: mostly, after a user's name.
_HINTS = (
    (" -p", r""" -p(?= ?["']?[\w!#$%*@-]++(?!/)) ?["']?"""),
    ("setuser ", r"setuser [\w -]{1,80} >"),
    (" /p", r""" /p\w{0,7}:["']?"""),
    ("user", r"""user(?:name)?[:= ] ?["']?[\w.@\\-]{1,60}["']?(?::|,? (?:/ )?)["']?"""),
    ("login", r"""login(?: as| with|:)? ["']?[\w.@-]{1,60}["']?(?::|,? (?:/ |and )?)["']?"""),
    ("@", r"@[\w-]{1,60}\.[\w.]{1,60}(?::| / )"),
    *((callee, rf"""{callee}\w{{0,20}}\((?:[^(),\n]{{1,200}}, ?){{1,3}}["']""")
      for callee in ("connect", "pdo", "mysql", "ftp", "bind", "client", "crypt", "auth")),
)  # fmt: skip


# An address with one of these in it opens a private calendar or feed, or sets something off.
_PRIVATE_ADDRESS = (
    r"(?i)(?<=[/.])(?:(?:web_?|incomingweb)?hooks?(?:b2|-test)?|hc-ping|ping|heartbeat|with/key"
    r"|api/push|ical|ics|published|private)(?=[/.-])|\Awebcal|(?=/)(?=[^?]*\.ics\b)"
)
_ADDRESS = r"""(?<![a-z])(?:https?|webcals?)://[^\s"'\\<>`|;)]{1,2000}"""
_ADDRESS_PART = r"(?<=[/=])(?:private-)?([\w-]{10,})(?=[/?&#,]|\.ics|\.?\Z)"
_COMMIT = ("/commit/", "/commits/", "/blob/", "/tree/")

# Where one Kubernetes resource ends, and a value under its `data`.
_RESOURCE = r"""(?:kind"?: *"?\w+[",\s\d|]+)?apiVersion|\n[\d| ]*---|\Z"""
_DATUM = (
    rf"""": *"([^"\n]+)"|\w: +(?![|>])["']?([^"'\n]+)|"""
    rf"""\n{MARGIN} +([^\s"](?:(?!: )[^"\n])*+)(?<!:)$"""
)

# Tables, in SQL and in text.
_INSERT = r"""(?i)insert into [^\s(]+ ?\(([^()]{1,2000})\)\s*values\s*"""
_TUPLE = r"""[\s,]*\(((?:'[^'\n]*'|[^()'"])*+)\)"""
_SEPARATORS = (r"\|", "\t", ",", ";", "  ")


def by_place(text: str) -> Iterator[SecretSpan]:
    """Find the credentials that a place gives away, such as a URL's password or `mysql -p`."""
    lower = lowered(text)
    for anchor, kind, needs, pattern in _PLACES:
        for found in compiled(pattern).finditer(text) if anchor in lower else ():
            start, end = found.span(found.re.groups)
            value = text[start:end]
            is_other_word = text.endswith(" ", 0, start) and is_shell_word(value)
            if look(value) >= needs and not is_other_word and not text.endswith(MASK, 0, start):
                yield SecretSpan(start, end, kind, is_stated=True)
    for anchor, pattern in _HINTS:
        for found in compiled(pattern + LOOSE_WORD).finditer(lower) if anchor in lower else ():
            if is_password(text[found.start(1) : found.end()]):
                yield SecretSpan(*found.span(1), "password")
    yield from _variables(text)
    yield from _with_signs(text)
    if "://" in text:
        yield from _private_addresses(text)
    if "Secret" in text and "kind" in text:
        yield from _kubernetes(text)


def by_shape(text: str) -> Iterator[SecretSpan]:
    """Find vendors' tokens. Only long runs of a token's characters are tried, which is quicker."""
    runs, end = text.encode("ascii", "replace").translate(_TOKEN_BYTES) + b" ", 0
    while (start := runs.find(_SHORTEST_SHAPE, end)) >= 0:
        end = runs.find(b" ", start)
        for found in compiled(_SHAPE).finditer(text, start, end):
            if compiled(_SHAPE_BOUNDARY).match(text, found.start()):
                kind = next(k for k, shape in _SHAPES.items() if compiled(shape).match(found[0]))
                yield SecretSpan(*found.span(), kind, is_stated=True)


def _private_addresses(text: str) -> Iterator[SecretSpan]:
    """Find the random parts of an address that is itself the secret, such as a webhook's."""
    for address in compiled(_ADDRESS).finditer(text):
        url, at = address[0], address.start()
        if sign := compiled(_PRIVATE_ADDRESS).search(url):
            for part in compiled(_ADDRESS_PART).finditer(url, sign.end()):
                if look(part[1]) >= Look.RANDOM and not url.endswith(_COMMIT, 0, part.start()):
                    yield SecretSpan(at + part.start(1), at + part.end(), "token")


def _variables(text: str) -> Iterator[SecretSpan]:
    """Find a generated value in an environment variable, whatever its name."""
    for found in compiled(r"""=(?<=[A-Z]{3}=)["']?([\w+/-]{24,}+=*)(?![.:@])""").finditer(text):
        name = text[max(0, found.start() - _NAME_CHARS) : found.start()].split()[-1]
        if look(found[1]) is Look.GENERATED and not is_about(name):
            yield SecretSpan(*found.span(1), "secret")


def _with_signs(text: str) -> Iterator[SecretSpan]:
    """Find random words with a sign such as `!`. Ids and hashes have none."""
    read_to = 0
    for sign in compiled(r"[!#$*^~](?<=[A-Za-z\d].)[A-Za-z\d]").finditer(text):
        if sign.start() < read_to:
            continue
        start, read_to = max(0, sign.start() - _LONGEST_PASSWORD), sign.end() + _LONGEST_PASSWORD
        for word in compiled(WORD_START + LOOSE_WORD).finditer(text, start, read_to):
            has_sign = word.start() < sign.start() < word.end()
            is_short = len(word[1]) < _LONGEST_PASSWORD
            if has_sign and is_short and "/" not in word[1] and look(word[1]) is Look.GENERATED:
                yield SecretSpan(*word.span(1), "password")


def _kubernetes(text: str) -> Iterator[SecretSpan]:
    """Find all that stands under `data` in a Secret, in YAML or JSON."""
    start = 0
    for boundary in compiled(_RESOURCE if text.count("kind") > 1 else r"\Z").finditer(text):
        if compiled(r"""kind"?: *["']?Secret\b""").search(text, start, boundary.start()):
            while key := compiled(r"\b(?:data|stringData)\b").search(text, start, boundary.start()):
                start = block_end(text, *key.span())
                for datum in compiled(f"(?m){_DATUM}").finditer(text, key.end(), start):
                    if look(datum[group := datum.lastindex or 0]):
                        yield SecretSpan(*datum.span(group), "secret", is_stated=True)
        start = boundary.start()


def by_column(text: str, names: list[int]) -> Iterator[SecretSpan]:
    """Find the cells under a credential's name: in a table, a CSV file or an SQL INSERT."""
    done = 0
    for at in names:
        if at >= done:
            start = max(text.rfind("\n", done, at) + 1, done)
            header = compiled(rf"{MARGIN}([^\n]*)").match(text, start)
            done = header.end() if header else at
            if header and compiled(r"""(?!["\s]*\w+",\s*$)[\w\s|,;"-]+""").fullmatch(header[1]):
                done = yield from _table(text, header.span(1), done)
    for insert in compiled(_INSERT).finditer(text) if names else ():
        rows, at = [], insert.end()
        while row := compiled(_TUPLE).match(text, at):
            rows.append(_cells(text, row.span(1), ","))
            at = row.end()
        yield from _secret_cells(text, _cells(text, insert.span(1), ","), rows)


def _table(text: str, header: tuple[int, int], end: int) -> Generator[SecretSpan, None, int]:
    """Find the credentials in a table, and return where it ends."""
    separator = max(_SEPARATORS, key=lambda sign: len(_cells(text, header, sign)))
    titles, rows = _cells(text, header, separator), []
    is_table = len([start for start, end in titles if end > start]) > 1
    while is_table and (line := compiled(rf"\n{MARGIN}([^\n]*)").match(text, end)):
        if len(row := _cells(text, line.span(1), separator)) == len(titles):
            rows.append(row)
        elif line[1].strip("-+=|: \r") or not line[1].strip():
            break
        end = line.end()
    yield from _secret_cells(text, titles, rows)
    return end


def _cells(text: str, line: tuple[int, int], separator: str) -> list[tuple[int, int]]:
    """Return where each cell of a line stands, without its quotes."""
    cell = rf""" *+(?:"([^"]*)"|'([^']*)'|((?:(?!{separator})[^\r])*+)) *?(?:{separator}|\r?$)"""
    found = compiled(cell).finditer(text, *line)
    return [one.span(one.lastindex or 0) for one in found if one[0]]


def _secret_cells(
    text: str, titles: list[tuple[int, int]], rows: list[list[tuple[int, int]]]
) -> Iterator[SecretSpan]:
    for column, title in enumerate(text[start:end] for start, end in titles):
        if len(title.split()) <= _LONGEST_TITLE_WORDS and (name := judged(title.strip())):
            for start, end in (row[column] for row in rows if column < len(row)):
                value = text[start:end].rstrip()
                if look(value) >= max(name.needs, Look.MIXED) and '"' not in value:
                    yield SecretSpan(start, start + len(value), name.kind)
