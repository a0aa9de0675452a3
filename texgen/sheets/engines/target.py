"""What every engine's writer is given."""

from collections.abc import Callable
from dataclasses import dataclass

from ...errors import TexgenError
from ..sheet import Sheet


@dataclass(frozen=True)
class Target:
    """The names of a sheet's files, which all lie in one folder.

    earlier: a file's name -> its text from the last export, or "".
    """

    stem: str
    suffix: str = ".png"
    normal_mark: str = "_normal"
    earlier: Callable[[str], str] = lambda name: ""

    def page_stem(self, page: int) -> str:
        return f"{self.stem}_page{page + 1}" if page else self.stem

    def image(self, page: int) -> str:
        return self.page_stem(page) + self.suffix

    def normal(self, page: int) -> str:
        return self.page_stem(page) + self.normal_mark + self.suffix


# -> each file's name and text.
Engine = Callable[[Sheet, Target], dict[str, str]]


def check_unsplit(sheet: Sheet, engine: str) -> None:
    for animation in sheet.animations:
        if len(sheet.pages_of(animation)) > 1:
            raise TexgenError(
                f"{engine} needs an animation on one page, and {animation.name} does not fit; "
                "raise --max-size"
            )
