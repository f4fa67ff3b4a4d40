"""A path into a value: following it, wording it, and its JSON."""

from ..model.history import Args, Json, is_scalar, leaves
from ..model.spec import Each, Path, Select, View
from .fields import MAX_CAP, Field
from .inputs import type_of
from .views import VIEWS, viewed


class UnresolvedError(ValueError):
    """The path leads nowhere in this value. The message says why."""


def follow(value: Json, path: Path, inputs: Args) -> Json:
    """Return what the path leads to: a list if it maps, and one value if it selects."""
    found = reached(value, path, inputs)
    select = next((part for part in path if isinstance(part, Select)), None)
    if select is None:
        return found if Each() in path else found[0]
    wanted = f"{'.'.join(select.field) or 'value'} {inputs.get(select.input)!r}"
    if not found:
        raise UnresolvedError(f"no item has the {wanted}")
    if any(other != found[0] for other in found):
        raise UnresolvedError(f"{len(found)} different items have the {wanted}")
    return found[0]


def reached(value: Json, path: Path, inputs: Args) -> list[Json]:
    """Return every value at the end of the path."""
    found = [value]
    for part in path:
        if isinstance(part, Select):
            found = [i for one in found for i in _items(one) if is_selected(i, part, inputs)]
        elif isinstance(part, Each):
            found = [item for one in found for item in _items(one)]
        else:
            found = [_child(one, part) for one in found]
    return found


def is_selected(item: Json, select: Select, inputs: Args) -> bool:
    wanted = inputs.get(select.input)
    return wanted is not None and folded(wanted) in map(folded, field_values(item, select.field))


def field_values(item: Json, field: tuple[str, ...]) -> list[Json]:
    """Return the field's value, or all its values if the way to it leads through a list."""
    found = [item]
    for key in field:
        holders = (
            one for value in found for one in (value if isinstance(value, list) else [value])
        )
        found = [one.get(key) for one in holders if isinstance(one, dict)]
    return list(filter(is_scalar, found))


def sought_in(result: Json, field: tuple[str, ...]) -> list[Json]:
    """Return what a search compares in a result: one field, or with none, every value."""
    return field_values(result, field) if field else list(leaves(result))


def folded(value: Json) -> str:
    """Return a value as people compare it: 7 is "7", and letter case does not count."""
    return str(value).casefold()


def _items(value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise UnresolvedError("it is not a list")
    return value


def _child(value: Json, part: str | int | View) -> Json:
    if isinstance(part, View):
        try:
            return viewed(part.name, value, part.argument)
        except ValueError as error:
            raise UnresolvedError(str(error)) from None
    if isinstance(part, int):
        if not -len(_items(value)) <= part < len(value):
            raise UnresolvedError(f"the list has {len(value)} items")
        return value[part]
    if not isinstance(value, dict) or part not in value:
        raise UnresolvedError(f"there is no field {part!r}")
    return value[part]


def part_words(part: str | int | View | Each | Select) -> str:
    match part:
        case View(name, argument):
            return f".{name}({'' if argument is None else repr(argument)})"
        case Each():
            return ".*"
        case Select(field, name):
            return f"[{'.'.join(field) or 'item'} = {{{name}}}]"
    return ".last" if part == -1 else f".{part}"


def part_json(part: str | int | View | Each | Select) -> Json:
    match part:
        case View(name, argument):
            return {"as": name} if argument is None else {name: argument}
        case Each():
            return {"each": True}
        case Select(field, name):
            return {"where": list(field), "equals": name}
    return part


def read_part(field: Field) -> str | int | View | Each | Select:
    if type_of(field.value) in ("string", "integer", "number"):
        return field.text() if isinstance(field.value, str) else field.whole()
    if "as" in field.of("object"):
        field.only("as")
        return View(field["as"].one_of(VIEWS))
    if "first" in field.value:
        field.only("first")
        return View("first", field["first"].between(1, MAX_CAP))
    if "after" in field.value:
        field.only("after")
        return View("after", field["after"].text().strip() or field["after"].refuse("is empty"))
    return Each() if field.value == {"each": True} else read_select(field)


def read_select(field: Field, *, may_be_optional: bool = False) -> Select:
    field.only("where", "equals")
    return Select(
        field["where"].each(Field.text), field["equals"].input(may_be_optional=may_be_optional).name
    )
