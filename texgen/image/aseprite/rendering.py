"""Draw a frame of an Aseprite document as the editor shows it."""

import zlib
from collections import defaultdict

import numpy as np

from ... import limits
from ...errors import TexgenError
from ..arrays import Pixels
from ..blending import composite
from .document import Cel, Document, Tileset


class Renderer:
    def __init__(self, document: Document) -> None:
        """Refuses, by their stated sizes, cels and tilesets that would take too much."""
        self._document = document
        self._tiles: dict[int, Pixels] = {}
        self._groups: dict[int | None, list[int]] = defaultdict(list)  # by parent
        for index, layer in enumerate(document.layers):
            if layer.is_group and layer.is_shown and document.composes_groups:
                self._groups[layer.parent].append(index)
        header, areas = document.header, [0]
        for cels in document.cels:
            for index, cel in cels.items():
                if document.layers[index].is_shown:
                    tile = self._tileset(index) if cel.tile_masks else None
                    areas.append(cel.width * cel.height * (tile.width * tile.height if tile else 1))
        tiles = sum(each.tiles * each.width * each.height for each in document.tilesets.values())
        groups = sum(map(len, self._groups.values())) * header.frames * header.width * header.height
        if max(*areas, tiles) > limits.PHOTO_PIXELS or sum(areas) + groups > limits.LAYER_PIXELS:
            raise TexgenError(
                f"too large; the limit is {limits.PHOTO_PIXELS // 10**6} megapixels a cel, "
                f"and {limits.LAYER_PIXELS // 10**6} in all the layers of all frames"
            )

    def draw(self, frame: int, group: int | None = None) -> Pixels:
        """(h, w, 4) uint8: the visible layers, or those in one group."""
        document, cels = self._document, self._document.cels[frame]
        canvas = np.zeros((document.header.height, document.header.width, 4), np.uint8)
        # A z-index moves a cel by that many layers, and also settles a tie.
        order = [(index, 0, index) for index in self._groups[group]]
        for index, cel in cels.items():
            layer = document.layers[index]
            if layer.is_shown and (layer.parent == group or not document.composes_groups):
                order.append((index + cel.z_index, cel.z_index, index))
        for *_, index in sorted(order):
            layer = document.layers[index]
            if layer.is_group:
                composite(canvas, self.draw(frame, index), layer.blend, layer.opacity)
                continue
            cel = cels[index]
            target = canvas[max(0, cel.y) :, max(0, cel.x) :]
            stored = self._stored(cel, index)[max(0, -cel.y) :, max(0, -cel.x) :]
            source = self._rgba(stored[: len(target), : target.shape[1]], frame, index)
            opacity = round(cel.opacity * layer.opacity / 255)
            composite(target[: len(source), : source.shape[1]], source, layer.blend, opacity)
        return canvas

    def _tileset(self, index: int) -> Tileset:
        layer = self._document.layers[index]
        if layer.tileset not in self._document.tilesets:
            raise TexgenError(f"the tileset of layer {layer.name!r:.40} is not in this file")
        return self._document.tilesets[layer.tileset]

    def _stored(self, cel: Cel, index: int) -> Pixels:
        """(h, w, bytes) in the document's colour mode."""
        items = _array(cel.data, (cel.height, cel.width, cel.item_bytes), cel.is_compressed)
        if not cel.tile_masks:
            return items
        tiles = self._tile_pixels(index)
        codes = items.view(f"<u{cel.item_bytes}")[..., 0].astype(np.uint32)
        numbers, across, down, diagonal = (codes & mask for mask in cel.tile_masks)
        cells = tiles[np.minimum(numbers, len(tiles) - 1)]  # (rows, columns, h, w, bytes)
        # What a transposed oblong tile does not cover is empty.
        side, square = min(tiles.shape[1:3]), cells[diagonal > 0]
        cells[diagonal > 0] = tiles[-1]
        cells[diagonal > 0, :side, :side] = square[:, :side, :side].swapaxes(1, 2)
        cells[across > 0] = cells[across > 0, :, ::-1]
        cells[down > 0] = cells[down > 0, ::-1]
        rows, columns, height, width, depth = cells.shape
        return np.asarray(cells.swapaxes(1, 2).reshape(rows * height, columns * width, depth))

    def _tile_pixels(self, index: int) -> Pixels:
        """(tiles + 1, h, w, bytes). The last is empty, for the numbers that name no tile."""
        header, number = self._document.header, self._document.layers[index].tileset
        if number not in self._tiles:
            count, width, height, data = self._tileset(index)
            tiles = _array(data, (count, height, width, header.depth // 8), True)
            empty = np.full_like(tiles[:1], header.transparent_index if header.depth == 8 else 0)
            self._tiles[number] = np.concatenate([tiles, empty])
        return self._tiles[number]

    def _rgba(self, stored: Pixels, frame: int, index: int) -> Pixels:
        document = self._document
        if document.header.depth == 8:
            palette = document.palettes[frame].copy()
            if not document.layers[index].is_background:
                palette[document.header.transparent_index] = 0
            return np.asarray(palette[stored[..., 0]])
        return stored[..., [0, 0, 0, 1]] if document.header.depth == 16 else stored


def _array(data: memoryview, shape: tuple[int, ...], is_compressed: bool) -> Pixels:
    size = int(np.prod(shape))
    try:  # one byte more lets zlib reach its checksum
        raw = zlib.decompressobj().decompress(data, size + 1) if is_compressed else data
    except zlib.error as error:
        raise ValueError("a cel's pixels are corrupt") from error
    if len(raw) < size:
        raise ValueError("a cel's pixels are cut short")
    return np.frombuffer(raw, np.uint8, size).reshape(shape)
