"""Users' names: natural order, safe and unique file names, and listing them in messages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_UNSAFE = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I
)


def did_you_mean(word: str, known: Sequence[str]) -> str:
    """A suffix for a message about an unknown word: the closest match, or else the choices."""
    from difflib import get_close_matches  # only now, since every start loads this file

    if close := get_close_matches(word.casefold(), known, 1, 0.7):
        return f"; did you mean {close[0]!r}?"
    return f"; try {listed(known, 30)}" if known else ""


def listed(words: Sequence[str], most: int = 8, separator: str = ", ") -> str:
    """Join words for a message, cut short after `most` of them."""
    rest = f" and {len(words) - most} more" if words[most:] else ""
    return separator.join(words[:most]) + rest


def counted(count: float, one: str, many: str = "") -> str:
    """The number, and the words that agree with it. By default `many` is `one` and an s."""
    return f"{count:.12g} {one if count == 1 else many or one + 's'}"


def numbered(count: int) -> list[str]:
    """ "0" to `count - 1`, zero-padded so that they also sort correctly as text."""
    return [str(n).zfill(len(str(count - 1))) for n in range(count)]


def natural_key(name: str) -> tuple[list[int | str], str]:
    """A key that sorts 2 before 10."""
    runs = re.split(r"([0-9]{1,18})", name.casefold())
    return [int(run) if i % 2 else run for i, run in enumerate(runs)], name


def unique_names(names: Iterable[str]) -> list[str]:
    """Append `-2`, `-3` and so on to names that would collide on a case-insensitive disk."""
    names = list(names)
    wanted = {normalised_name(name) for name in names}
    taken, counts, result = set(), dict[str, int](), []
    for name in names:
        key, new = normalised_name(name), name
        while normalised_name(new) in taken or (new != name and normalised_name(new) in wanted):
            counts[key] = counts.get(key, 1) + 1
            new = f"{name}-{counts[key]}"
        taken.add(normalised_name(new))
        result.append(new)
    return result


def file_stems(names: Iterable[str]) -> list[str]:
    """A unique file stem for each name, valid on Windows, macOS and Linux."""
    safe = (_UNSAFE.sub("_", name).encode(errors="replace") for name in names)
    return unique_names(stem[:180].decode(errors="ignore") or "_" for stem in safe)


def normalised_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def as_unicode(text: str) -> str:
    """Decode the surrogate escapes that file names carry when the locale is not UTF-8."""
    escaped = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)
    return escaped.encode(errors="surrogateescape").decode(errors="replace")
