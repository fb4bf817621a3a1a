"""Accounts, their API tokens, and the tables that they have uploaded."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from competition.models.fields import new_folder


class User(AbstractUser):
    """`is_superuser` marks an administrator; `is_organizer` allows creating competitions."""

    is_organizer = models.BooleanField(default=False)


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)


class Upload(models.Model):
    """A labelled table in the inbox, which only its owner can preview."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="uploads")
    path = models.CharField(max_length=24, unique=True, default=new_folder)
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)
