"""Progress callbacks. The base class reports nothing; each front end subclasses it."""


class Progress:
    def advance(self, label: str, share: float) -> None:
        """The work called `label` is `share` (0..1) done."""

    def note(self, text: str) -> None:
        """Something that the user should know now, such as a photo being shrunk."""


SILENT = Progress()
