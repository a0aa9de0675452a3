"""Find a pretrained network's weights."""

import logging
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)

from texgen.errors import TexgenError
from texgen.progress import Progress

FILE = "model.safetensors"


class Pretrained(NamedTuple):
    repository: str
    megabytes: int

    def find(self, folder: Path | None, progress: Progress) -> Path:
        """From the user's folder, else from the hub's cache, else downloaded.

        A cached file is used without asking the hub anything.
        """
        if folder:
            return folder / FILE
        if isinstance(cached := try_to_load_from_cache(self.repository, FILE), str):
            return Path(cached)
        progress.note(f"Downloading {self.repository} ({self.megabytes} MB, once).")
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            # Fails at once with no network, where the download would try for half a minute.
            get_hf_file_metadata(hf_hub_url(self.repository, FILE))
            return Path(hf_hub_download(self.repository, FILE))
        except Exception as error:  # the hub, its HTTP client and the disk each have their own
            raise TexgenError(
                f"could not download {self.repository} from huggingface.co; go online once, "
                f"or put its {FILE} in a folder and name that with --features"
            ) from error

    def refusal(self, weights: Path) -> TexgenError:
        return TexgenError(f"{weights}: missing, or not the weights of {self.repository}")
