"""What the user has marked on a photo: a mask, and the corners of a rectangle."""

from ..errors import Option, UsageError, naming
from ..progress import Progress
from .material import Material
from .set_reading import masked
from .texture_sets import PhotoFiles


def apply_marks(photo: Material, files: PhotoFiles, progress: Progress) -> Material:
    """`photo`, as read from `files`, without what their mask covers, and rectified."""
    if files.mask:
        photo = masked(photo, files.mask)
        progress.note(f"The mask leaves out {1 - photo.mask().mean():.0%} of {files.color.name}.")
    if not files.corners:
        return photo
    from .warping import rectify

    with naming(files.color):
        if "normal" in photo.maps:
            raise UsageError(
                Option("corners"), " would turn its scanned normals; a scan is square on already"
            )
        return rectify(photo.filled(), files.corners)
