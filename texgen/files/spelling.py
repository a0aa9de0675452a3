"""Users' names, spelled so that each kind of file reads them back as the same text."""

import json
import re


def godot_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def yaml_string(text: str) -> str:
    """Quoted, in ASCII, as Unity writes it."""

    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"

    return '"' + re.sub(r'[^ -~]|["\\]', escaped, text) + '"'
