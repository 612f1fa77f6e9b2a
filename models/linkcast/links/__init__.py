"""Link models: will these two nodes link?"""
