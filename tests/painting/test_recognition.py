import pytest
from puppet import pose, stranger

from texgen.painting.recognition import familiarity, is_another_character


def test_new_poses_are_known_and_another_character_is_foreign(paint_model):
    paint = paint_model.painter.paint
    assert [paint(pose(seed)["lines"]).figures for seed in range(100, 104)] == [["known"]] * 4
    assert paint(stranger(0), scale=1).figures == ["foreign"]


def test_a_model_of_few_key_frames_calls_no_figure_foreign():
    assert [familiarity(0.35, lambda: 0.35, keys) for keys in (5, 20)] == ["doubtful", "foreign"]
    assert familiarity(0.40, lambda: 0.32, 20) == "known"


@pytest.mark.parametrize(
    ("known", "doubtful", "foreign", "is_refused"),
    [(0, 0, 0, 0), (0, 2, 0, 0), (0, 0, 1, 1), (7, 0, 1, 0), (4, 0, 4, 1), (1, 7, 0, 1)],
)
def test_a_set_is_judged_as_a_whole(known, doubtful, foreign, is_refused):
    figures = ["known"] * known + ["doubtful"] * doubtful + ["foreign"] * foreign
    assert is_another_character(figures) == is_refused
