import numpy as np

from texgen.models.session import open_session
from texgen_export.graph import build, scan

LIST = {"x": (np.float32, ["n"])}


def test_a_repeated_expression_is_written_once_and_an_unused_one_not_at_all():
    def body(x):
        x.log()
        return [x.exp() + x.exp()]

    nodes = build(body, LIST, {"y": LIST["x"]}).graph.node
    assert [node.op_type for node in nodes] == ["Exp", "Add", "Identity"]


def test_a_loop_may_return_its_input_an_outer_value_or_one_value_twice():
    def body(x):
        outer = x.sum(0)
        return scan(lambda item: [item, outer, item * outer, item * outer], [x])

    graph = build(body, LIST, dict.fromkeys("abcd", LIST["x"])).SerializeToString()
    found = open_session(graph, "loop", "cpu", small_ops=True).run(x=np.float32([1, 2]))
    assert np.array_equal(found, [[1, 2], [3, 3], [3, 6], [3, 6]])
