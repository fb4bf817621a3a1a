"""The site as a whole: the list of routes (`urls`), the front page, the status page, and the
template tags that belong to no subject. It may import every subject.
"""
