"""Lists: whom will this node link to next, what is like it, and what is trending?

A list is made for a `Context`, in four steps (`making`): retrieve candidates by one walk, rank them, cut a page, and
describe its items. A `ListModel` says how the first two are done.
"""
