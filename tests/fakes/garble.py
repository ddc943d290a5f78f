"""Strategies for input that is nearly right, which reaches deeper into a parser than noise does."""

from hypothesis import strategies as st

ODD_VALUES = (
    *(None, True, 0, -1, 1.5, 10**30, 1e308, "", " ", "x", "a\0b", "\ud83d", "²", "9" * 5000, "x" * 300),
    *("0001-01-01T00:00", "9999-12-31T23:59-23:00", "1900-01-01", "../up", [], ["x"], [[1]], {}, {"x": {}}),
)
odd_values = st.sampled_from(ODD_VALUES)


def made_of(*pieces, most=12, glue=""):
    return st.lists(st.sampled_from(pieces), max_size=most).map(glue.join)


@st.composite
def garbled(draw, tree, values=odd_values):
    """Nested dicts and lists, with one value somewhere replaced or left out."""
    if not (isinstance(tree, dict | list) and tree) or not draw(st.integers(0, 7)):
        return draw(values)
    copy, key = tree.copy(), draw(st.sampled_from(list(tree) if isinstance(tree, dict) else range(len(tree))))
    if draw(st.integers(0, 9)):
        copy[key] = draw(garbled(tree[key], values))
    else:
        del copy[key]
    return copy
