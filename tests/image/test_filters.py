import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from texgen.image.filters import binomial_blur, box_blur, gaussian_blur

SHAPES = st.tuples(st.integers(1, 70), st.integers(1, 70), st.sampled_from([(), (1,), (3,)]))


@given(SHAPES, st.integers(1, 90), st.floats(0.3, 12), st.sampled_from(["", "x", "y", "xy"]))
def test_blurs_agree_with_scipys_even_when_wider_than_the_picture(shape, size, sigma, wrap):
    image = np.random.default_rng(size).random((*shape[:2], *shape[2]), np.float32)

    def modes(edge):
        return {"mode": ["wrap" if axis in wrap else edge for axis in "yx"], "axes": (0, 1)}

    box = ndimage.uniform_filter(image, size, **modes("reflect"))
    assert np.allclose(box_blur(image, size, wrap), box, atol=1e-5)
    gaussian = ndimage.gaussian_filter(image, sigma, truncate=3, **modes("nearest"))
    assert np.allclose(gaussian_blur(image, sigma, wrap), gaussian, atol=1e-5)
    sigma = (2 * np.log(2)) ** -0.5  # at which a neighbour weighs half
    binomial = ndimage.gaussian_filter(image, sigma, radius=1, **modes("nearest"))
    assert np.allclose(binomial_blur(image, wrap), binomial, atol=1e-5)
