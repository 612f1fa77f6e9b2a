from linkcast.kernels.jit import _imported_kernels


def test_the_cache_knows_every_form_of_import():
    source = """
import linkcast.kernels.ids as ids, numpy
from linkcast.kernels import (
    clock,
    rows as packed,  # a comment
)
from linkcast.kernels.walks import one, two
from linkcast.terms import Kind
from . import scales
from .vectors import Lookup

def late():
    from linkcast.kernels.moments import three
"""
    assert _imported_kernels(source) == {"ids", "clock", "rows", "walks", "scales", "vectors", "moments"}
