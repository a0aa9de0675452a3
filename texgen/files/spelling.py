"""Users' names, spelled so that each kind of file reads them back as the same text."""

import json
import re


def as_unicode(text: str) -> str:
    """Where the system's locale is not UTF-8, a file's name arrives as escaped bytes."""
    escaped = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)
    return escaped.encode(errors="surrogateescape").decode(errors="replace")


def godot_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def yaml_string(text: str) -> str:
    """Quoted, in ASCII, as Unity writes it."""

    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"

    return '"' + re.sub(r'[^ -~]|["\\]', escaped, as_unicode(text)) + '"'
