"""Template tags for courses."""

from django import template

from competition.courses.reads import course_contents

register = template.Library()
register.simple_tag(course_contents.course_of)
