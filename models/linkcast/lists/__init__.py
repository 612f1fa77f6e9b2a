"""Lists: whom will this node link to next?"""
